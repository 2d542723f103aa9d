"""Builds phone.hprof.xz, the heap of an invented postcard app on Android 14, arm64.

Run it from the repository's root: python -m sample_dumps.make_phone
"""

import lzma
import random
from pathlib import Path

from dumpbuilder import Dump, Library
from dumpbuilder.core_classes import typed
from dumpbuilder.objects import HeapObject, Instance, JavaClass, Value

APP = "com.example.postcards"

# The bulk of the classes are named after a subject and a role, such as android.net.ProxyInfo.
IMAGE_PACKAGES = {
    "android.app": "Alarm Backup Download Fragment Job Notification Search Task Wallpaper",
    "android.content.pm": "Feature Install Package Permission Resolve Shortcut Signing",
    "android.graphics": "Color Font Gradient Outline Path Render Shader Surface",
    "android.media": "Audio Codec Drm Playback Route Volume",
    "android.net": "Dns Link Network Proxy Socket Traffic",
    "android.os": "Battery Binder Locale Power Storage Trace User Vibration",
    "android.view": "Display Focus Frame Gesture Input Insets Key Motion Window",
    "android.widget": "Grid Popup Progress Scroll Selection Toolbar",
    "libcore.icu": "Calendar Collation Currency Date Decimal Zone",
}
ZYGOTE_PACKAGES = {
    "android.bluetooth": "Gatt Profile Scan",
    "android.telephony": "Carrier Cell Signal Subscription",
    "android.webkit": "Cookie Web",
}
APP_PACKAGES = {
    "androidx.lifecycle": "Lifecycle Process SavedState",
    "androidx.recyclerview.widget": "Diff Item Layout",
    f"{APP}.data": "Address Album Draft Order Stamp",
    f"{APP}.ui": "Checkout Editor Preview",
}
ROLES = (
    "Adapter Cache Callback Config Controller Event Factory Handler Helper Info Listener Manager Observer "
    "Params Policy Provider Record Registry Request Result Source State Tracker"
)
FIELDS = typed(
    object="mCallback mContext mData mHandler mListeners mLock mName mParent mTag mToken",
    int="mCount mFlags mId mState mType",
    long="mTimestamp",
    boolean="mEnabled mInitialized",
)
CONSTANTS = "FLAG_DEFAULT MAX_SIZE MODE_NONE STATE_IDLE STATE_RUNNING TYPE_UNKNOWN VERSION"
CITIES = ("Lisbon", "Nairobi", "Oslo", "Quito", "Reykjav\u00edk", "Seoul", "Tbilisi", "\u4eac\u90fd")
GREETINGS = ("Wish you were here!", "The weather is lovely and the food is better.", "Home on Sunday.")


class Phone:
    def __init__(self) -> None:
        self.dump = Dump("14", pointer_size=8)
        self.library = Library(self.dump)
        self.random = random.Random(14)
        self.loader = self.dump.loader()
        self._native_memory = 0x7B40000000

    def build(self) -> Dump:
        self.define_framework()
        self.fill("image", IMAGE_PACKAGES)
        self.fill("zygote", ZYGOTE_PACKAGES)
        self.fill("app", APP_PACKAGES)
        application = self.start_process()
        self.cache_images()
        self.load_postcards(application)
        self.rotate_the_screen(application)
        self.leave_garbage()
        return self.dump

    def define_framework(self) -> None:
        def define(name: str, extends: str | None = None, methods: int = 0, **fields: str) -> None:
            self.dump.define(name, typed(**fields), extends=extends, virtual_methods=methods, space="image")

        version: dict[str, tuple[str, Value]] = {
            "SDK_INT": ("int", 34),
            "RELEASE": ("object", self.dump.string("14", space="zygote")),
        }
        self.dump.define("android.os.Build$VERSION", statics=version, space="image")
        self.dump.define("android.content.Context", abstract=True, virtual_methods=260, space="image")
        define("android.app.ContextImpl", "android.content.Context", 20, object="mOuterContext mPackageName")
        wrapper = "android.content.ContextWrapper"
        define(wrapper, "android.content.Context", 2, object="mBase")
        define("android.app.Application", wrapper, 30, object="mActivityLifecycleCallbacks")
        define("android.view.ContextThemeWrapper", wrapper, 3, object="mTheme", int="mThemeResource")
        define(
            "android.app.Activity",
            "android.view.ContextThemeWrapper",
            400,
            object="mApplication mDecor mTitle mWindow",
            boolean="mDestroyed mFinished mResumed mStopped",
        )
        define("android.view.Window", None, 170, object="mCallback mContext", boolean="mDestroyed")
        define("com.android.internal.policy.PhoneWindow", "android.view.Window", 40, object="mDecor")
        define("android.view.View$AttachInfo", object="mRootView")
        define(
            "android.view.View",
            None,
            900,
            object="mAttachInfo mBackground mContext mLayoutParams mParent mTag",
            int="mBottom mID mLeft mPrivateFlags mRight mTop mViewFlags mWindowAttachCount",
        )
        define("android.view.ViewGroup", "android.view.View", 190, object="mChildren", int="mChildrenCount")
        define("android.widget.FrameLayout", "android.view.ViewGroup", 6)
        define("android.widget.LinearLayout", "android.view.ViewGroup", 30, int="mOrientation")
        define("com.android.internal.policy.DecorView", "android.widget.FrameLayout", 30, object="mWindow")
        define("android.widget.TextView", "android.view.View", 380, object="mText", int="mCurTextColor")
        define("android.widget.ImageView", "android.view.View", 50, object="mDrawable")
        define(
            "android.graphics.Bitmap", None, 70, long="mNativePtr", int="mHeight mWidth", boolean="mRecycled"
        )
        define("android.graphics.drawable.BitmapDrawable", None, 90, object="mBitmapState")
        define("android.graphics.drawable.BitmapDrawable$BitmapState", object="mBitmap")
        define("android.database.CursorWindow", None, 30, object="mName", long="mWindowPtr")
        self.dump.define(
            "android.app.ActivityThread",
            typed(object="mActivities mInitialApplication"),
            {"sCurrentActivityThread": None},
            virtual_methods=120,
            space="image",
        )

    def fill(self, space: str, packages: dict[str, str]) -> None:
        """The background of any heap: many classes, each with a little static state."""
        loader = self.loader if space == "app" else None
        cache = self.dump.dex_cache(space=space)
        for package, subjects in packages.items():
            for subject in subjects.split():
                for role in ROLES.split():
                    cls = self.define_filler(f"{package}.{subject}{role}", space, loader)
                    cls.dex_cache = cache
                    cache.natively_held.append(cls)

    def define_filler(self, name: str, space: str, loader: Instance | None) -> JavaClass:
        dump, chance = self.dump, self.random
        simple_name = name.rpartition(".")[2]
        if name.endswith(("Callback", "Listener", "Observer")):
            return dump.define(name, interface=True, space=space, loader=loader)
        constants = chance.sample(CONSTANTS.split(), chance.randrange(4))
        statics: dict[str, tuple[str, Value]] = {key: ("int", n) for n, key in enumerate(constants)}
        statics["TAG"] = ("object", dump.string(simple_name, space=space))
        if has_state := chance.random() < 0.5:
            statics["sInstances"] = ("object", None)
        fields = dict(chance.sample(list(FIELDS.items()), chance.randrange(1, 7)))
        cls = dump.define(
            name, fields, statics, space=space, loader=loader, virtual_methods=chance.randrange(16)
        )
        if has_state:
            instances = [self.new_filler(cls) for _ in range(chance.randrange(1, 24 if loader else 12))]
            if chance.random() < 0.4:
                entries = [(f"{simple_name.lower()}_{n}", item) for n, item in enumerate(instances)]
                cls.statics["sInstances"] = self.library.hash_map(entries, space=space)
            else:
                cls.statics["sInstances"] = self.library.array_list(instances, space=space)
        return cls

    def new_filler(self, cls: JavaClass) -> Instance:
        dump, space = self.dump, cls.space
        instance = dump.new(cls, space=space)
        for name in cls.fields:
            if name in ("mName", "mTag"):
                instance[name] = dump.string(self.random.choice(("default", "none", "system")), space=space)
            elif name in ("mLock", "mToken"):
                instance[name] = dump.new("java.lang.Object", space=space)
            elif name == "mData":
                instance[name] = dump.array("int", self.random.choice((2, 4, 16)), space=space)
            elif name == "mListeners":
                instance[name] = self.library.array_list([], space=space)
            elif name == "mParent":
                instance[name] = dump.new("java.lang.ref.WeakReference", referent=cls, space=space)
        return instance

    def define(self, name: str, extends: str | None = None, statics: str = "", **fields: str) -> JavaClass:
        """One of the app's own classes."""
        return self.dump.define(
            f"{APP}.{name}",
            typed(**fields),
            dict.fromkeys(statics.split()),
            extends=extends,
            loader=self.loader,
            virtual_methods=4,
        )

    def start_process(self) -> Instance:
        dump = self.dump
        application = self.new_context(self.define("PostcardsApp", "android.app.Application", object="store"))
        thread = dump.new("android.app.ActivityThread", mInitialApplication=application)
        thread.cls.statics["sCurrentActivityThread"] = thread
        self.library.thread("main", holding=[thread])["contextClassLoader"] = self.loader
        for name in ("FinalizerDaemon", "HeapTaskDaemon", "ReferenceQueueDaemon", "RenderThread", "binder:1"):
            self.library.thread(name, daemon=True)
        upload = dump.new(self.define("data.UploadTask", object="buffer"), buffer=dump.array("byte", 65536))
        self.library.thread("postcard-upload", holding=[upload])
        return application

    def new_context(self, cls: JavaClass) -> Instance:
        context = self.dump.new(cls)
        context["mBase"] = self.dump.new("android.app.ContextImpl", mOuterContext=context, mPackageName=APP)
        return context

    def new_bitmap(self, width: int, height: int) -> Instance:
        self._native_memory += 0x100
        bitmap = self.dump.new(
            "android.graphics.Bitmap", mWidth=width, mHeight=height, mNativePtr=self._native_memory
        )
        self.library.register_native(bitmap, 4 * width * height, self._native_memory)
        return bitmap

    def cache_images(self) -> None:
        dump = self.dump
        cache = self.define("images.ImageCache", statics="sInstance", object="bitmaps thumbnails")
        bitmaps = [(f"https://example.com/cards/{n}.jpg", self.new_bitmap(1080, 720)) for n in range(12)]
        thumbnails = [
            (f"thumbnail-{n}", dump.new("java.lang.ref.SoftReference", referent=dump.array("int", 48 * 32)))
            for n in range(20)
        ]
        cache.statics["sInstance"] = dump.new(
            cache, bitmaps=self.library.hash_map(bitmaps), thumbnails=self.library.hash_map(thumbnails)
        )

    def load_postcards(self, application: Instance) -> None:
        """Each card has its own copy of strings that many share, as it would after parsing JSON."""
        dump, choose = self.dump, self.random.choice
        card = self.define("data.Postcard", object="city greeting sender", long="sentAt")
        cards = [
            dump.new(card, city=choose(CITIES), greeting=choose(GREETINGS), sender=f"user{n % 90}", sentAt=n)
            for n in range(900)
        ]
        store = self.define("data.PostcardStore", object="cards window")
        application["store"] = dump.new(store, cards=self.library.array_list(cards), window=self.new_window())

    def new_window(self) -> Instance:
        window = self.dump.new("android.database.CursorWindow", mName="postcards.db")
        self.library.register_finalizer(window)
        return window

    def rotate_the_screen(self, application: Instance) -> None:
        """The gallery registers a listener and never removes it, so its first instance stays."""
        dump = self.dump
        gallery = self.define("ui.GalleryActivity", "android.app.Activity")
        listener = self.define("ui.GalleryActivity$1", object="this$0")
        old, new = (self.new_activity(gallery, application, destroyed) for destroyed in (True, False))
        listeners = [dump.new(listener), dump.new(listener)]
        listeners[0]["this$0"], listeners[1]["this$0"] = old, new
        sync = self.define("data.SyncManager", statics="sListeners")
        sync.statics["sListeners"] = self.library.array_list(listeners)
        thread = dump.classes["android.app.ActivityThread"].statics["sCurrentActivityThread"]
        assert isinstance(thread, Instance)
        thread["mActivities"] = self.library.array_list([new])

    def new_activity(self, cls: JavaClass, application: Instance, destroyed: bool) -> Instance:
        dump = self.dump
        activity = self.new_context(cls)
        attached = None if destroyed else dump.new("android.view.View$AttachInfo")

        def view(name: str, children: list[Instance] | None = None) -> Instance:
            made = dump.new(name, mContext=activity, mAttachInfo=attached, mWindowAttachCount=1)
            if children:
                made["mChildren"] = dump.array("android.view.View", children)
                made["mChildrenCount"] = len(children)
                for child in children:
                    child["mParent"] = made
            return made

        rows = []
        for city in CITIES:
            picture, caption = view("android.widget.ImageView"), view("android.widget.TextView")
            state = dump.new(
                "android.graphics.drawable.BitmapDrawable$BitmapState", mBitmap=self.new_bitmap(540, 360)
            )
            picture["mDrawable"] = dump.new("android.graphics.drawable.BitmapDrawable", mBitmapState=state)
            caption["mText"] = dump.string(city)
            rows.append(view("android.widget.LinearLayout", [picture, caption]))
        decor = view("com.android.internal.policy.DecorView", [view("android.widget.FrameLayout", rows)])
        decor["mWindow"] = activity["mWindow"] = dump.new(
            "com.android.internal.policy.PhoneWindow",
            mCallback=activity,
            mContext=activity,
            mDecor=decor,
            mDestroyed=destroyed,
        )
        activity["mApplication"] = application
        activity["mDestroyed"] = activity["mStopped"] = destroyed
        activity["mResumed"] = not destroyed
        if attached:
            attached["mRootView"] = activity["mDecor"] = decor
        return activity

    def leave_garbage(self) -> None:
        """ART dumps without collecting first. Some of what is dead is still held by a reference object."""
        dump = self.dump
        for page in range(40):
            self.library.array_list([f'{{"page": {page}, "card": {n}}}' for n in range(25)])
        for _ in range(3):
            self.new_window()
            self.new_bitmap(540, 360)
        previews: list[HeapObject] = [
            dump.new("java.lang.ref.WeakReference", referent=dump.array("byte", 2048)) for _ in range(10)
        ]
        pool = self.define("images.PreviewPool", statics="sRecent")
        pool.statics["sRecent"] = self.library.array_list(previews)


def phone_dump() -> bytes:
    return Phone().build().to_bytes(order="address")


if __name__ == "__main__":
    Path(__file__).with_name("phone.hprof.xz").write_bytes(lzma.compress(phone_dump()))
