package io.spillway.jobs.harness;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;

/** Where the servers of tests and examples listen. */
public final class Loopback {
  public static final String ADDRESS = "127.0.0.1";

  private Loopback() {}

  /** Returns a port that nothing listens on just now. */
  public static int freePort() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return socket.getLocalPort();
    }
  }
}
