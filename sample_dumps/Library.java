import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A lending library, whose heap is library.hprof.xz. */
public class Library {
    static final List<Book> BOOKS = new ArrayList<>();
    static final Map<String, Author> AUTHORS = new HashMap<>();
    static Loan newestLoan;
    static SoftReference<int[]> searchIndex;
    static WeakReference<Book> lastViewed;
    static PhantomReference<Book> onLoan;

    static class Author {
        String name;
        final List<Book> books = new ArrayList<>();
    }

    static class Book {
        String title;
        String genre;
        Author author;
        final byte[] cover = new byte[1024];
    }

    static class Loan {
        Book book;
        Loan previous;
    }

    public static void main(String[] arguments) {
        stock();
        // The JVM is told to dump its heap after a full collection.
        System.gc();
    }

    static void stock() {
        for (int number = 0; number < 500; number++) {
            Book book = new Book();
            book.title = "Volume " + number;
            book.genre = new String((number % 2 == 0 ? "Poetry" : "Travel").toCharArray());
            book.author = author("Author " + number % 20);
            book.author.books.add(book);
            BOOKS.add(book);
        }
        for (int number = 0; number < 100; number++) {
            Loan loan = new Loan();
            loan.book = BOOKS.get(number);
            loan.previous = newestLoan;
            newestLoan = loan;
        }
        searchIndex = new SoftReference<>(new int[10_000]);
        lastViewed = new WeakReference<>(BOOKS.get(7));
        onLoan = new PhantomReference<>(BOOKS.get(0), new ReferenceQueue<>());
    }

    static Author author(String name) {
        Author author = AUTHORS.get(name);
        if (author == null) {
            author = new Author();
            author.name = name;
            AUTHORS.put(name, author);
        }
        return author;
    }
}
