"""The flag distribution of one heap, and the field's cost across a device.

python examples/flags_with_pandas.py sample_dumps/phone.hprof.xz [MORE_DUMPS...]
"""

import sys

import artdump

dumps = sys.argv[1:]

kinds = artdump.load(dumps[0]).flags().set_index("kind")
print("Percent of classes, objects and bytes by kind")
print((100 * kinds / kinds.sum()).round(1).sort_values("objects", ascending=False))

device = artdump.analyze_device(dumps)
overhead = device.overhead.set_index("space")
print("\nThe flags field, with what processes share counted once")
print(
    overhead[["classes", "bytes", "naive_bytes"]].assign(per_class=overhead.bytes / overhead.classes).round(1)
)

print("\nThe packages that pay most for it")
print(device.packages.nlargest(5, "field_bytes").set_index("package")[["classes", "field_bytes"]])
