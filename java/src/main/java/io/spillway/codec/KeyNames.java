package io.spillway.codec;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.apache.flink.annotation.Internal;

/** The hash that names a serialized key and namespace, the same in metrics and in the tool. */
@Internal
public final class KeyNames {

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
}
