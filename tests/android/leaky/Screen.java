package shop;

public abstract class Screen extends android.app.Activity implements Runnable {
    /** Registers somewhere, and returns what undoes that. */
    public abstract Runnable open(int number) throws Exception;

    public void draw() {
        pixels[0]++;
    }

    public void run() {}
}
