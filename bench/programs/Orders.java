import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/** Drives the H2 database, in memory: THREADS ORDERS. Prints its time and the number of orders. */
public final class Orders {
  private static final String URL = "jdbc:h2:mem:shop;LOCK_TIMEOUT=60000";
  private static final int ITEMS = 1000;

  private Orders() {}

  private static Void placeOrders(int seed, int count) throws SQLException {
    Random random = new Random(seed);
    try (Connection connection = DriverManager.getConnection(URL);
        PreparedStatement sell =
            connection.prepareStatement("UPDATE stock SET sold = sold + 1 WHERE id = ?");
        PreparedStatement order =
            connection.prepareStatement("INSERT INTO orders (item) VALUES (?)")) {
      connection.setAutoCommit(false);
      for (int i = 0; i < count; i++) {
        int item = 1 + random.nextInt(ITEMS);
        sell.setInt(1, item);
        sell.executeUpdate();
        order.setInt(1, item);
        order.executeUpdate();
        connection.commit();
      }
    }
    return null;
  }

  public static void main(String[] arguments) throws Exception {
    int threads = Integer.parseInt(arguments[0]);
    int count = Integer.parseInt(arguments[1]) / threads;
    long start = System.nanoTime();
    try (Connection connection = DriverManager.getConnection(URL)) {
      connection
          .createStatement()
          .execute(
              "CREATE TABLE stock (id INT PRIMARY KEY, sold INT)"
                  + (" AS SELECT x, 0 FROM SYSTEM_RANGE(1, " + ITEMS + ");")
                  + "CREATE TABLE orders (id IDENTITY PRIMARY KEY, item INT)");
      List<Callable<Void>> clients = new ArrayList<>();
      for (int i = 0; i < threads; i++) {
        int seed = i;
        clients.add(() -> placeOrders(seed, count));
      }
      ExecutorService pool = Executors.newFixedThreadPool(threads);
      for (Future<Void> client : pool.invokeAll(clients)) {
        client.get();
      }
      pool.shutdown();
      ResultSet sold = connection.createStatement().executeQuery("SELECT SUM(sold) FROM stock");
      sold.next();
      System.out.println("orders: " + sold.getLong(1));
    }
    System.out.println("seconds: " + (System.nanoTime() - start) / 1e9);
  }
}
