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
    enum Size { S, M, L }
    static class Bag extends ArrayList<Integer> { final List<Integer> c = List.of(9); Bag() { super(NUMBERS); } }
    static class Cache extends HashMap<String, Integer> { int count = 9; String[] keys = {"z"}; Cache() { super(PAIRS); } }

    static final Map<String, Integer> LINKED = new LinkedHashMap<>(4, 1, true);
    static { LINKED.putAll(PAIRS); LINKED.get("a"); }
    static final Object BAG = new Bag(), CACHE = new Cache(), SKIPPING = new ConcurrentSkipListMap<>(PAIRS),
        BY_SIZE = new EnumMap<>(Map.of(Size.S, 1, Size.L, 3)), SIZES = EnumSet.of(Size.S, Size.L),
        KEYS = new HashMap<>(PAIRS).keySet(), WITH_NULL = new LinkedList<>(Arrays.asList(1, null, 3)),
        NODES = new ArrayList<>(new HashMap<>(PAIRS).entrySet()), RANGE = new TreeMap<>(PAIRS).headMap("b");
    static final Character[] SPELT = {'S', 'E', 'C', 'R', 'E', 'T'};
    static final List<Integer> DIGITS = List.of(4, 1, 5, 9, 2, 6, 8, 3);
    static class Card { long address = 4111111111111111L; int length = 16; }
    static final Card CARD = new Card();
    static final Object[] OTHERS = {
        2.5, 'c', true, State.OPEN, new StringBuilder("ab").append("\u0416"), new byte[] {1, -1}, new StringBuffer("cd"),
    };

    public static void main(String[] arguments) throws Exception {
        ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class).dumpHeap(arguments[0], true);
    }
}
