"""Gets dumps from a device, over adb."""
