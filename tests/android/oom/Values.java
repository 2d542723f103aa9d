package shop;

import java.lang.management.ManagementFactory;
import java.util.*;
import java.util.concurrent.*;

/** Dumps the JDK's collections, each with the numbers 1 to 3, under the keys "a" to "c" in a map. */
public class Values {
    enum State { OPEN }

    static final List<Integer> NUMBERS = List.of(1, 2, 3);
    static final Map<String, Integer> PAIRS = new TreeMap<>(Map.of("a", 1, "b", 2, "c", 3));
    static final Object[] LISTS = {
        NUMBERS, new ArrayList<>(NUMBERS), new LinkedList<>(NUMBERS), new Vector<>(NUMBERS), new ArrayDeque<>(NUMBERS),
        new CopyOnWriteArrayList<>(NUMBERS), new LinkedBlockingQueue<>(NUMBERS), new ConcurrentLinkedQueue<>(NUMBERS),
        new ArrayBlockingQueue<>(9, false, NUMBERS), new PriorityQueue<>(NUMBERS), Arrays.asList(1, 2, 3),
        Collections.synchronizedList(new ArrayList<>(NUMBERS)), new LinkedBlockingDeque<>(NUMBERS),
    };
    static final Object[] SETS = {
        new HashSet<>(NUMBERS), new LinkedHashSet<>(NUMBERS), new TreeSet<>(NUMBERS), Set.of(1, 2, 3),
        new CopyOnWriteArraySet<>(NUMBERS), new ConcurrentSkipListSet<>(NUMBERS),
    };
    static final Object[] MAPS = {
        PAIRS, new HashMap<>(PAIRS), new LinkedHashMap<>(PAIRS), new Hashtable<>(PAIRS), new WeakHashMap<>(PAIRS),
        new IdentityHashMap<>(PAIRS), new ConcurrentHashMap<>(PAIRS), new ConcurrentSkipListMap<>(PAIRS), Map.copyOf(PAIRS),
        Collections.unmodifiableMap(new HashMap<>(PAIRS)),
    };
    static final Object[] OF_ONE = {List.of(1), Set.of(1), Map.of("a", 1), Collections.singletonMap("a", 1), Collections.singleton(1)};
    static final Object[] OTHERS = {
        2.5, 'c', true, State.OPEN, new StringBuilder("ab").append("\u0416"), new byte[] {1, -1}, new StringBuffer("cd"),
    };

    public static void main(String[] arguments) throws Exception {
        ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).dumpHeap(arguments[0], true);
    }
}
