"""What one process shows of a space that it shares."""

from dataclasses import dataclass

from artdump_parsers.compute.columns import Ids, Indexes, Longs


@dataclass(frozen=True)
class SharedSpace:
    """A process's view of its zygote or image, object by object, so that views can be united."""

    anchor: int
    """The address from which `offsets` count. An image moves as a whole from boot to boot."""
    offsets: Longs
    classes: Indexes
    sizes: Longs
    class_rows: Longs
    """The classes whose class objects are here."""
    class_positions: Longs
    """Where in `offsets` those are."""
    marks: Ids
    """For each object, a hash: of a class object's name, or else of its class's name and its length."""
    places: Indexes
    """Where each is among the shared objects of both spaces."""
