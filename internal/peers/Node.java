import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.protocol.HdfsConstants.DatanodeReportType;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;

/**
 * One node of a real HDFS, with its data in the working directory. It prints "ready" when it
 * serves, and ends with its standard input.
 *
 * <p>"Node namenode N" first prints its RPC and HTTP addresses, and then waits for N datanodes.
 * "Node datanode URL" joins the namenode at URL. Further arguments are settings, as name=value.
 */
public class Node {
  private static final String FREE_PORT = "127.0.0.1:0";
  private static final PrintStream REPORT = System.out;

  public static void main(String[] args) {
    System.setOut(System.err);
    new Thread(Node::endWithInput).start();
    Configuration conf = new HdfsConfiguration();
    conf.set("hadoop.tmp.dir", new File("data").getAbsolutePath());
    for (String setting : Arrays.copyOfRange(args, 2, args.length)) {
      String[] parts = setting.split("=", 2);
      conf.set(parts[0], parts[1]);
    }
    try {
      // The jars lack the web pages, and a node insists on their directories.
      Files.createDirectories(Path.of("webapps", args[0].replace("namenode", "hdfs")));
      Files.createDirectories(Path.of("webapps", "static"));
      if (args[0].equals("namenode")) {
        startNamenode(conf, Integer.parseInt(args[1]));
      } else {
        startDatanode(conf, args[1]);
      }
    } catch (Throwable e) {
      e.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
    REPORT.println("ready");
  }

  private static void endWithInput() {
    try {
      System.in.transferTo(OutputStream.nullOutputStream());
    } catch (IOException e) {
      e.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  private static void startNamenode(Configuration conf, int datanodes) throws Exception {
    conf.set("fs.defaultFS", "hdfs://" + FREE_PORT);
    conf.set("dfs.namenode.rpc-address", FREE_PORT);
    conf.set("dfs.namenode.http-address", FREE_PORT);
    // Else one busy datanode of the three is left out of pipelines.
    conf.set("dfs.namenode.redundancy.considerLoad", "false");
    NameNode.format(conf);
    NameNode node = new NameNode(conf);
    REPORT.printf("127.0.0.1:%d 127.0.0.1:%d%n", node.getNameNodeAddress().getPort(), node.getHttpAddress().getPort());
    while (countWithRoom(node) < datanodes) {
      Thread.sleep(50);
    }
  }

  private static long countWithRoom(NameNode node) throws IOException {
    return Arrays.stream(node.getRpcServer().getDatanodeReport(DatanodeReportType.LIVE))
        .filter(datanode -> datanode.getRemaining() > 0)
        .count();
  }

  private static void startDatanode(Configuration conf, String namenode) throws IOException {
    conf.set("fs.defaultFS", namenode);
    conf.set("dfs.datanode.hostname", "127.0.0.1");
    conf.set("dfs.datanode.address", FREE_PORT);
    conf.set("dfs.datanode.ipc.address", FREE_PORT);
    conf.set("dfs.datanode.http.address", FREE_PORT);
    DataNode.createDataNode(new String[0], conf);
  }
}
