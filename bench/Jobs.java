import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.Reducer;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.reduce.LongSumReducer;
import org.apache.hadoop.streaming.StreamJob;
import org.apache.hadoop.util.ToolRunner;

/**
 * Runs gofs's built-in jobs on Hadoop's local runner, in one warm virtual machine. The arguments
 * are settings, as name=value.
 *
 * <p>Each line of input is a job's name, inputs and output, between tabs, or "streaming" and its
 * options. The answer is "done" or "failed".
 */
public class Jobs {
  private static final int CORES = Runtime.getRuntime().availableProcessors();
  private static final LongWritable ONE = new LongWritable(1);
  private static final String DEALERS = "bench.dealers";

  public static void main(String[] args) throws Exception {
    PrintStream answers = System.out;
    System.setOut(System.err);
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = requests.readLine()) != null; ) {
      answers.println(run(configure(args), line.split("\t")) ? "done" : "failed");
    }
    Runtime.getRuntime().halt(0);
  }

  private static Configuration configure(String[] settings) {
    Configuration conf = new Configuration();
    conf.set("hadoop.tmp.dir", new File("data").getAbsolutePath());
    conf.set("mapreduce.jobtracker.staging.root.dir", new File("staging").getAbsolutePath());
    conf.setInt("mapreduce.local.map.tasks.maximum", CORES);
    conf.setInt("mapreduce.local.reduce.tasks.maximum", CORES);
    conf.setInt("mapreduce.job.reduces", CORES);
    conf.setInt("mapreduce.task.io.sort.mb", Math.min(256, 2048 / CORES));
    conf.setInt("mapreduce.task.io.sort.factor", 100);
    // Each reducer would otherwise take the whole heap for its own.
    conf.setLong("mapreduce.reduce.memory.totalbytes", (2L << 30) / CORES);
    conf.setInt("mapreduce.client.completion.pollinterval", 10);
    conf.setInt("mapreduce.client.progressmonitor.pollinterval", 10);
    for (String setting : settings) {
      String[] parts = setting.split("=", 2);
      conf.set(parts[0], parts[1]);
    }
    return conf;
  }

  private static boolean run(Configuration conf, String[] words) throws Exception {
    if (words[0].equals("streaming")) {
      return ToolRunner.run(conf, new StreamJob(), Arrays.copyOfRange(words, 1, words.length)) == 0;
    }
    Job job = Job.getInstance(conf, words[0]);
    FileInputFormat.addInputPath(job, new Path(words[1]));
    FileOutputFormat.setOutputPath(job, new Path(words[words.length - 1]));
    job.setOutputKeyClass(Text.class);
    switch (words[0]) {
      case "ordercount" -> count(job, Dealers.class);
      case "wordcount" -> count(job, Words.class);
      case "sort" -> {
        job.setMapperClass(WholeLines.class);
        job.setPartitionerClass(ByFirstDigit.class);
        job.setOutputValueClass(NullWritable.class);
      }
      case "orderjoin" -> {
        job.getConfiguration().set(DEALERS, words[2]);
        job.setMapperClass(ByDealer.class);
        job.setReducerClass(WithNames.class);
        job.setOutputValueClass(Text.class);
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    return job.waitForCompletion(false);
  }

  private static void count(Job job, Class<? extends Mapper<?, ?, ?, ?>> mapper) {
    job.setMapperClass(mapper);
    job.setCombinerClass(LongSumReducer.class);
    job.setReducerClass(LongSumReducer.class);
    job.setOutputValueClass(LongWritable.class);
  }

  /** Returns where the field that begins at start ends. No line is decoded. */
  private static int end(Text line, int start, char separator) {
    byte[] bytes = line.getBytes();
    while (start < line.getLength() && bytes[start] != separator) {
      start++;
    }
    return start;
  }

  private static void setDealer(Text dealer, Text order) {
    int start = end(order, 0, '\t') + 1;
    dealer.set(order.getBytes(), start, end(order, start, '\t') - start);
  }

  public static class Dealers extends Mapper<LongWritable, Text, Text, LongWritable> {
    private static final Text NONE = new Text("0");
    private final Text dealer = new Text();

    @Override
    protected void map(LongWritable offset, Text order, Context out) throws IOException, InterruptedException {
      setDealer(dealer, order);
      if (!dealer.equals(NONE)) {
        out.write(dealer, ONE);
      }
    }
  }

  public static class Words extends Mapper<LongWritable, Text, Text, LongWritable> {
    private final Text word = new Text();

    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      for (int start = 0; start < line.getLength(); start += word.getLength() + 1) {
        word.set(line.getBytes(), start, end(line, start, ' ') - start);
        out.write(word, ONE);
      }
    }
  }

  public static class WholeLines extends Mapper<LongWritable, Text, Text, NullWritable> {
    @Override
    protected void map(LongWritable offset, Text line, Context out) throws IOException, InterruptedException {
      out.write(line, NullWritable.get());
    }
  }

  /** Knows that lines start with random hexadecimal digits, and so needs no sample. */
  public static class ByFirstDigit extends Partitioner<Text, NullWritable> {
    @Override
    public int getPartition(Text line, NullWritable none, int parts) {
      return Character.digit(line.getBytes()[0], 16) * parts / 16;
    }
  }

  public static class ByDealer extends Mapper<LongWritable, Text, Text, Text> {
    private final Text dealer = new Text();

    @Override
    protected void map(LongWritable offset, Text order, Context out) throws IOException, InterruptedException {
      setDealer(dealer, order);
      out.write(dealer, order);
    }
  }

  public static class WithNames extends Reducer<Text, Text, Text, Text> {
    private final Map<String, String> names = new HashMap<>();

    @Override
    protected void setup(Context context) throws IOException {
      Path dealers = new Path(context.getConfiguration().get(DEALERS));
      try (var lines = new BufferedReader(new InputStreamReader(dealers.getFileSystem(context.getConfiguration()).open(dealers)))) {
        lines.lines().map(line -> line.split("\t")).forEach(fields -> names.put(fields[0], fields[1]));
      }
    }

    @Override
    protected void reduce(Text dealer, Iterable<Text> orders, Context out) throws IOException, InterruptedException {
      Text name = new Text(names.getOrDefault(dealer.toString(), ""));
      for (Text order : orders) {
        out.write(order, name);
      }
    }
  }
}
