package shop;

import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.atomic.*;

/** Runs out of memory by the bug that its first argument names. The second varies the run. */
public class Bugs {
    static class Row { final int[] cells; Row(int size) { cells = new int[size]; } }
    static class Node { Node next; Row row; }
    static class Cache { final Map<Integer, Row> rows = new LinkedHashMap<>(); final List<Row> recent = new ArrayList<>(); }
    static class Slow { final Row row = new Row(size); protected void finalize() throws Exception { send(row); } }
    interface Listener { int on(); }

    static final ExecutorService UPLOADS = Executors.newFixedThreadPool(2, Bugs::daemon);
    static final ScheduledExecutorService RETRIES = Executors.newScheduledThreadPool(1, Bugs::daemon);
    static final Map<String, Row> SESSIONS = new ConcurrentHashMap<>();
    static final List<Listener> LISTENERS = new LinkedList<>();
    static final StringBuilder LOG = new StringBuilder();
    static final Cache CACHE = new Cache();
    static final ThreadLocal<List<Row>> SCRATCH = ThreadLocal.withInitial(ArrayList::new);
    static final AtomicReference<Node> HISTORY = new AtomicReference<>();
    static final Timer TIMER = new Timer(true);
    static int size;

    static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "worker hunter2");
        thread.setDaemon(true);
        return thread;
    }

    static int send(Row row) throws Exception {
        Thread.sleep(1_000_000);
        return row.cells.length;
    }

    static void parseFeed() {
        List<Row> rows = new ArrayList<>();
        while (true) rows.add(new Row(size));
    }

    static void readAll() { size = new byte[1 << 30].length; }

    static void buildIndex() {
        Map<Integer, Row> index = new TreeMap<>();
        for (int number = 0; ; number++) index.put(number, new Row(size));
    }

    public static void main(String[] arguments) throws Exception {
        size = Integer.parseInt(arguments[1]);
        // A periodic task shares the cache, and must not take it from its static.
        Cache shared = CACHE;
        RETRIES.schedule(() -> shared.rows.size(), 1, TimeUnit.DAYS);
        ExecutorService four = Executors.newFixedThreadPool(4, Bugs::daemon);
        ScheduledExecutorService unnamed = Executors.newScheduledThreadPool(1, Bugs::daemon);
        for (int number = 0; ; number++) {
            Row row = new Row(size);
            switch (arguments[0]) {
                case "UPLOADS" -> UPLOADS.submit(() -> send(row));
                case "RETRIES" -> RETRIES.schedule(() -> send(row), 1, TimeUnit.DAYS);
                case "SESSIONS" -> SESSIONS.put("session " + number, row);
                case "LISTENERS" -> LISTENERS.add(() -> row.cells.length);
                case "LOG" -> LOG.append("x".repeat(size));
                case "CACHE" -> CACHE.rows.put(number, row);
                case "threadLocals" -> four.submit(() -> SCRATCH.get().add(row)).get();
                case "target" -> unnamed.schedule(() -> send(row), 1, TimeUnit.DAYS);
                case "TIMER" -> TIMER.schedule(new TimerTask() { public void run() { row.cells[0]++; } }, 1_000_000);
                case "finalizer" -> new Slow();
                case "readAll" -> readAll();
                case "HISTORY" -> { Node node = new Node(); node.row = row; node.next = HISTORY.getAndSet(node); }
                case "parseFeed" -> parseFeed();
                default -> buildIndex();
            }
        }
    }
}
