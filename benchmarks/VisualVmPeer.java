import java.io.File;
import org.graalvm.visualvm.lib.jfluid.heap.Heap;
import org.graalvm.visualvm.lib.jfluid.heap.HeapFactory;
import org.graalvm.visualvm.lib.jfluid.heap.Instance;
import org.graalvm.visualvm.lib.jfluid.heap.JavaClass;

/** VisualVmPeer histogram|retained DUMP: asks VisualVM's heap library what `classes` or `objects` answers. */
public class VisualVmPeer {
    public static void main(String[] arguments) throws Exception {
        Heap heap = HeapFactory.createHeap(new File(arguments[1]));
        if (arguments[0].equals("histogram")) {
            for (Object each : heap.getAllClasses()) {
                JavaClass type = (JavaClass) each;
                System.out.println(type.getName() + " " + type.getInstancesCount() + " " + type.getAllInstancesSize());
            }
        } else {
            for (Object each : heap.getBiggestObjectsByRetainedSize(25)) {
                System.out.println(((Instance) each).getInstanceId() + " " + ((Instance) each).getRetainedSize());
            }
        }
    }
}
