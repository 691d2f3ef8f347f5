package io.spillway.codec;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.apache.flink.annotation.Internal;

/** How a serialized key and namespace are shown to people, the same in metrics and in the tool. */
@Internal
public final class KeyNames {
  private static final int MAX_SHOWN_BYTES = 200;

  private KeyNames() {}

  public static String hashOf(byte[] key) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(key);
      return String.format("%016x", ByteBuffer.wrap(digest).getLong());
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256.", e);
    }
  }

  public static String textOf(byte[] key) {
    StringBuilder text = new StringBuilder();
    for (int i = 0; i < Math.min(key.length, MAX_SHOWN_BYTES); i++) {
      boolean plain = key[i] >= ' ' && key[i] <= '~' && key[i] != '\\';
      text.append(plain ? Character.toString(key[i]) : String.format("\\x%02x", key[i]));
    }
    return text.append(key.length > MAX_SHOWN_BYTES ? "..." : "").toString();
  }
}
