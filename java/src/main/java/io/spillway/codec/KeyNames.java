package io.spillway.codec;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.flink.annotation.Internal;

/** How a serialized key and namespace are shown to people, the same in metrics and in the tool. */
@Internal
public final class KeyNames {
  private static final int MAX_SHOWN_BYTES = 200;

  private static final String ALGORITHM = "HmacSHA256";

  private final SecretKeySpec secret;

  /** A backend's id is random. Its checkpoints have it, and its metrics do not. */
  public KeyNames(UUID backendId) {
    ByteBuffer bytes = ByteBuffer.allocate(2 * Long.BYTES);
    bytes.putLong(backendId.getMostSignificantBits()).putLong(backendId.getLeastSignificantBits());
    secret = new SecretKeySpec(bytes.array(), ALGORITHM);
  }

  /** Any thread may call this. */
  public String hashOf(byte[] key) {
    try {
      Mac mac = Mac.getInstance(ALGORITHM);
      mac.init(secret);
      return String.format("%016x", ByteBuffer.wrap(mac.doFinal(key)).getLong());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JVM has " + ALGORITHM + ".", e);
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
