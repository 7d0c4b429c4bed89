import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Collections;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;

/**
 * Usage: FlinkNexmark THREADS LIMIT_SECONDS SCRIPT...
 *
 * <p>A script's paths are relative to its folder. If it ends in a SELECT, the final rows go to SCRIPT.rows.
 * Otherwise its last job's own run time is printed, or the limit if the job reaches that.
 */
public class FlinkNexmark {
  static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSS");
  static final Map<String, Integer> ROWS = new ConcurrentHashMap<>();

  static Configuration settings(String threads) {
    var config = new Configuration();
    for (String host : new String[] {"rest.bind-address", "rest.address", "jobmanager.bind-host", "taskmanager.bind-host"})
      config.setString(host, "127.0.0.1");
    config.setString("parallelism.default", threads);
    config.setString("pipeline.object-reuse", "true");
    config.setString("state.backend.type", "hashmap");
    config.setString("table.local-time-zone", "UTC");
    config.setString("table.exec.mini-batch.enabled", "true");
    config.setString("table.exec.mini-batch.allow-latency", "2 s");
    config.setString("table.exec.mini-batch.size", "50000");
    config.setString("table.optimizer.distinct-agg.split.enabled", "true");
    config.setString("taskmanager.memory.managed.size", "512m");
    return config;
  }

  static boolean apply(Row change) {
    var line = new StringJoiner(",");
    for (int i = 0; i < change.getArity(); i++) {
      Object value = change.getField(i);
      line.add(value == null ? "" : value instanceof LocalDateTime time ? TIME.format(time) : value.toString());
    }
    int sign = change.getKind().shortString().startsWith("+") ? 1 : -1;
    ROWS.merge(line.toString(), sign, (a, b) -> a + b == 0 ? null : a + b);
    return false;
  }

  static void run(Path script, String threads, long limit) throws Exception {
    var streams = StreamExecutionEnvironment.getExecutionEnvironment(settings(threads));
    var tables = StreamTableEnvironment.create(streams);
    String[] statements =
        Files.readString(script).strip().replace("path' = '", "path' = '" + script.getParent() + File.separator).split(";");
    for (int i = 0; i < statements.length - 1; i++) tables.executeSql(statements[i]).await();
    String last = statements[statements.length - 1].strip();

    if (last.startsWith("SELECT") || last.startsWith("WITH")) {
      ROWS.clear();
      tables.toChangelogStream(tables.sqlQuery(last)).filter(FlinkNexmark::apply).sinkTo(new DiscardingSink<>());
      streams.execute();
      var rows = ROWS.entrySet().stream().flatMap(row -> Collections.nCopies(row.getValue(), row.getKey()).stream());
      Files.write(Path.of(script + ".rows"), rows.toList());
      return;
    }
    var job = tables.executeSql(last).getJobClient().orElseThrow();
    try {
      System.out.println(job.getJobExecutionResult().get(limit, TimeUnit.SECONDS).getNetRuntime() / 1000.0);
    } catch (TimeoutException unfinished) {
      System.out.println(limit);
      Runtime.getRuntime().halt(0);
    }
  }

  public static void main(String[] args) throws Exception {
    for (int i = 2; i < args.length; i++) run(Path.of(args[i]).toAbsolutePath(), args[0], Long.parseLong(args[1]));
    Runtime.getRuntime().halt(0);
  }
}
