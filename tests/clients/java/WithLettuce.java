import io.lettuce.core.RedisURI;
import io.lettuce.core.SocketOptions;
import io.lettuce.core.cluster.ClusterClientOptions;
import io.lettuce.core.cluster.ClusterTopologyRefreshOptions;
import io.lettuce.core.cluster.RedisClusterClient;
import io.lettuce.core.pubsub.RedisPubSubAdapter;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;

/** The client program for Lettuce. */
public final class WithLettuce {
  private static final List<String> TAGS = List.of("a", "b", "c");
  private static final Set<String> HEARD = new HashSet<>();

  private WithLettuce() {}

  private static synchronized void hear(String channel) {
    HEARD.add(channel);
    if (HEARD.size() == TAGS.size()) {
      HEARD.clear();
      System.out.println("pubsub ok");
    }
  }

  private static void repeat(String workload, long pauseMillis, Runnable work) {
    new Thread(() -> {
      while (true) {
        try {
          work.run();
          if (!workload.equals("pubsub")) {
            System.out.println(workload + " ok");
          }
        } catch (RuntimeException cause) {
          System.out.println(workload + " error " + cause);
          LockSupport.parkNanos(100_000_000);
        }
        LockSupport.parkNanos(pauseMillis * 1_000_000);
      }
    }).start();
  }

  private static ClusterClientOptions tuning() {
    var refresh = ClusterTopologyRefreshOptions.builder()
        .enablePeriodicRefresh(Duration.ofSeconds(1))
        .adaptiveRefreshTriggersTimeout(Duration.ofMillis(500));
    return ClusterClientOptions.builder()
        .topologyRefreshOptions(refresh.build())
        .socketOptions(SocketOptions.builder().connectTimeout(Duration.ofSeconds(1)).build())
        .validateClusterNodeMembership(false)
        .build();
  }

  public static void main(String[] arguments) {
    var cluster = RedisClusterClient.create(RedisURI.create(arguments[0], Integer.parseInt(arguments[1])));
    boolean tuned = arguments[3].equals("tuned");
    if (tuned) {
      cluster.setOptions(tuning());
    }
    long interval = Long.parseLong(arguments[2]);
    var client = cluster.connect().sync();
    var subscriber = cluster.connectPubSub();
    subscriber.setNodeMessagePropagation(true);
    subscriber.addListener(new RedisPubSubAdapter<String, String>() {
      @Override
      public void smessage(String channel, String message) {
        hear(channel);
      }
    });
    for (String tag : TAGS) {
      String key = "lettuce:{" + tag + "}";
      var blocker = cluster.connect().sync();
      subscriber.sync().ssubscribe(key);
      if (tuned) {
        repeat("pubsub", 1000, () -> subscriber.async().ssubscribe(key));
      }
      repeat("commands", interval, () -> client.incr(key));
      repeat("blocking", 0, () -> blocker.blpop(2L, key + ":list"));
      repeat("pubsub", interval, () -> client.spublish(key, "hello"));
    }
  }
}
