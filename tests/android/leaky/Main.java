package shop;

import com.google.common.eventbus.EventBus;
import com.google.common.eventbus.Subscribe;
import com.sun.management.HotSpotDiagnosticMXBean;
import io.reactivex.rxjava3.core.Observable;
import io.reactivex.rxjava3.subjects.PublishSubject;
import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.Supplier;

/** Opens screens in an order that a seed picks, and closes some. Unless it is healthy, it does not undo anything. */
public class Main {
    static final List<Screen> open = new ArrayList<>();
    static final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    static final Deque<Runnable> deque = new LinkedList<>();
    static final TreeMap<Integer, Runnable> byPriority = new TreeMap<>();
    static final Map<Screen, Runnable> weak = new WeakHashMap<>();
    static final ScheduledThreadPoolExecutor scheduler = new ScheduledThreadPoolExecutor(1);
    static final ThreadPoolExecutor pool = (ThreadPoolExecutor) Executors.newFixedThreadPool(2);
    static final ExecutorService worker = Executors.newSingleThreadExecutor();
    static final Timer timer = new Timer();
    static final EventBus bus = new EventBus();
    static final PublishSubject<Integer> events = PublishSubject.create();

    static void block(Screen screen) {
        try {
            Thread.sleep(3_600_000);
        } catch (InterruptedException stopped) {
            screen.draw();
        }
    }

    public static void main(String[] arguments) throws Exception {
        use(new Random(Long.parseLong(arguments[1])), arguments[2].equals("healthy"));
        Thread.sleep(300);
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap(arguments[0], true);
        System.exit(0);
    }

    static void use(Random random, boolean isHealthy) throws Exception {
        scheduler.setRemoveOnCancelPolicy(true);
        Supplier<Screen> poll = () -> {
            try {
                return (Screen) Class.forName("shop.PollScreen").getConstructor().newInstance();
            } catch (ReflectiveOperationException error) {
                throw new IllegalStateException(error);
            }
        };
        List<Screen> screens = new ArrayList<>();
        for (Supplier<Screen> kind : List.<Supplier<Screen>>of(
                ListScreen::new, DequeScreen::new, TreeScreen::new, WeakScreen::new, ScheduledScreen::new,
                PoolScreen::new, ThreadScreen::new, TimerScreen::new, LocalScreen::new, BusScreen::new,
                TickerScreen::new, SubjectScreen::new, poll)) {
            for (int count = 2 + random.nextInt(4); count > 0; count--) screens.add(kind.get());
        }
        Collections.shuffle(screens, random);
        Set<Class<?>> closed = new HashSet<>();
        for (Screen screen : screens) {
            Runnable undo = screen.open(random.nextInt(1_000_000));
            screen.mDestroyed = closed.add(screen.getClass()) || random.nextBoolean();
            if (!screen.mDestroyed) open.add(screen);
            else if (isHealthy) undo.run();
        }
    }
}

class ListScreen extends Screen {
    public Runnable open(int number) {
        Runnable listener = this::draw;
        Main.listeners.add(listener);
        return () -> Main.listeners.remove(listener);
    }
}

class DequeScreen extends Screen {
    public Runnable open(int number) {
        if (number % 2 == 0) Main.deque.addFirst(this);
        else Main.deque.addLast(this);
        return () -> Main.deque.remove(this);
    }
}

class TreeScreen extends Screen {
    public Runnable open(int number) {
        Main.byPriority.put(number, this::draw);
        return () -> Main.byPriority.remove(number);
    }
}

class WeakScreen extends Screen {
    public Runnable open(int number) {
        Main.weak.put(this, this::draw);
        return () -> Main.weak.remove(this);
    }
}

class ScheduledScreen extends Screen {
    public Runnable open(int number) {
        Future<?> task = Main.scheduler.schedule(this::draw, 1000 + number, TimeUnit.SECONDS);
        return () -> task.cancel(false);
    }
}

/** Some of its tasks run, and the others wait. */
class PoolScreen extends Screen {
    public Runnable open(int number) {
        Future<?> task = Main.pool.submit(() -> Main.block(this));
        return () -> task.cancel(true);
    }
}

class ThreadScreen extends Screen {
    public Runnable open(int number) {
        Thread thread = new Thread() {
            public void run() {
                Main.block(ThreadScreen.this);
            }
        };
        thread.start();
        return thread::interrupt;
    }
}

class TimerScreen extends Screen {
    public Runnable open(int number) {
        TimerTask task = new TimerTask() {
            public void run() {
                draw();
            }
        };
        Main.timer.schedule(task, 1_000_000 + number);
        return () -> {
            task.cancel();
            Main.timer.purge();
            // Its thread still has the first task in a local, until it wakes.
            Main.timer.schedule(new Wake(), 1);
        };
    }

    static class Wake extends TimerTask {
        public void run() {}
    }
}

class LocalScreen extends Screen {
    final ThreadLocal<Runnable> current = new ThreadLocal<>();

    public Runnable open(int number) throws Exception {
        if (number % 2 == 0) {
            current.set(this::draw);
            return current::remove;
        }
        Main.worker.submit(() -> current.set(this::draw)).get();
        return () -> Main.worker.execute(current::remove);
    }
}

class BusScreen extends Screen {
    @Subscribe
    public void on(String event) {}

    public Runnable open(int number) {
        Main.bus.register(this);
        return () -> Main.bus.unregister(this);
    }
}

class TickerScreen extends Screen {
    public Runnable open(int number) {
        return Observable.interval(1000 + number, TimeUnit.SECONDS).subscribe(tick -> draw(), error -> draw())::dispose;
    }
}

class SubjectScreen extends Screen {
    public Runnable open(int number) {
        return Main.events.map(event -> event + 1).subscribe(event -> draw())::dispose;
    }
}
