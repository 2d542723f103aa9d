"""Just enough of the Android framework to build leaks."""

from dumpbuilder import Dump, Library

OBJECT = "object"
WRAPPER = "android.content.ContextWrapper"
VIEW = "android.view.View"


class App:
    def __init__(self, android="14"):
        self.dump = Dump(android=android)
        self.library = Library(self.dump)
        self.cls(WRAPPER, mBase=OBJECT)
        self.cls("android.app.Application", WRAPPER)
        self.cls("android.app.Service", WRAPPER)
        self.cls(
            VIEW, mAttachInfo=OBJECT, mContext=OBJECT, mParent=OBJECT, mTag=OBJECT, mWindowAttachCount="int"
        )
        self.cls("android.view.ViewGroup", VIEW, mChildren=OBJECT)
        self.cls("com.android.internal.policy.DecorView", "android.view.ViewGroup")
        self.cls("android.os.Binder")
        self.cls("java.lang.Enum", name=OBJECT)
        self._holders = 0

    def cls(self, class_name, extends=None, /, **fields):
        known = self.dump.classes.get(class_name)
        return known or self.dump.define(class_name, fields, extends=extends)

    def new(self, class_name, extends=None, /, **values):
        """Defines the class on first use, with the fields that the values imply."""
        types = {
            name: {bool: "boolean", int: "long"}.get(type(value), OBJECT) for name, value in values.items()
        }
        return self.dump.new(self.cls(class_name, extends, **types), **values)

    def constant(self, name):
        return self.dump.new(self.cls("app.State", "java.lang.Enum"), name=name)

    def activity(self, destroyed, name="app.MainActivity"):
        base = self.cls("android.app.Activity", WRAPPER, mDestroyed="boolean", mDecor=OBJECT)
        return self.dump.new(self.cls(name, base), mDestroyed=destroyed)

    def view(self, name=VIEW, **values):
        return self.dump.new(name, **values)

    def hold(self, target, holder=None, field="sHeld"):
        """In a static of a class of its own."""
        self._holders += 1
        self.dump.define(holder or f"app.Holder{self._holders}", statics={field: target})
        return target
