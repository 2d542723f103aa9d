package android.app;

/** Stands in for Android's. */
public class Activity {
    public boolean mDestroyed;
    public final byte[] pixels = new byte[10_000];
}
