package io.spillway.foreign;

import static io.spillway.foreign.Role.KEY_SERIALIZER;
import static io.spillway.foreign.Role.NAMESPACE_SERIALIZER;
import static io.spillway.foreign.Role.USER_KEY_SERIALIZER;
import static io.spillway.foreign.Role.VALUE_SERIALIZER;

import io.spillway.format.StoredState;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.annotation.Internal;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.jspecify.annotations.Nullable;

/**
 * The header that all of Flink's keyed snapshots have, read without the job's classes.
 *
 * <p>It has a version, a flag for compression, the keys' serializer and then the states. Nothing
 * gives the length of a serializer, which only its own class can read. But each state starts with
 * its name, its type, its options and the role of its first serializer. Those are searched for, and
 * the states that are found must be as many as the header says.
 */
@Internal
public final class FlinkHeader {
  private static final int KEY_VALUE = 0;
  private static final int PRIORITY_QUEUE = 3;
  private static final int KEY_VALUE_V2 = 4;
  private static final int MAX_OPTIONS = 8;
  private static final String TYPE_OPTION = "KEYED_STATE_TYPE";
  private static final int KEYS_START = Integer.BYTES + 1;

  /** Each serializer starts with this version, unless it is nested in another. */
  private static final int SERIALIZER_VERSION = 2;

  private static final List<Role> ROLES =
      List.of(NAMESPACE_SERIALIZER, VALUE_SERIALIZER, USER_KEY_SERIALIZER);

  public final List<State> states = new ArrayList<>();

  private final byte[] bytes;
  private final ByteBuffer numbers;

  /** {@code bytes} must end where the header does. */
  public FlinkHeader(byte[] bytes) {
    this.bytes = bytes;
    numbers = ByteBuffer.wrap(bytes);
    for (int at = KEYS_START; at < bytes.length; at++) {
      State state = stateWithTypeAt(at);
      if (state != null) {
        states.add(state);
        at = state.serializersStart;
      }
    }
    for (int i = 0; i < states.size(); i++) {
      findSerializers(
          states.get(i), i + 1 < states.size() ? states.get(i + 1).start : bytes.length);
    }
  }

  /** Whether a header says that key groups are compressed. Its version comes before that. */
  public static boolean compresses(byte[] header) {
    return header.length > Integer.BYTES && header[Integer.BYTES] != 0;
  }

  /** Whether all of its states have been found, with all of their serializers. */
  public boolean isWhole() {
    return keysEnd() >= KEYS_START
        && numbers.getShort(keysEnd()) == states.size()
        && states.stream().allMatch(state -> state.serializers.size() == state.serializerCount);
  }

  /** Everything before the first state. */
  byte[] start() {
    return Arrays.copyOf(bytes, keysEnd() + Short.BYTES);
  }

  /** The schemas, with the serializers that a class loader can restore. */
  public List<Schema> schemas(ClassLoader classes, Set<String> v2Names) {
    byte[] keys =
        Arrays.copyOfRange(
            bytes, KEYS_START + Integer.BYTES, Math.max(keysEnd(), KEYS_START + Integer.BYTES));
    return states.stream()
        .map(
            state ->
                new Schema(
                    new StoredState(state.name, state.kind()),
                    v2Names.contains(state.name),
                    role ->
                        restore(
                            role == KEY_SERIALIZER ? keys : state.serializers.get(role), classes)))
        .collect(Collectors.toList());
  }

  private int keysEnd() {
    return (states.isEmpty() ? bytes.length : states.get(0).start) - Short.BYTES;
  }

  private static @Nullable TypeSerializer<?> restore(
      byte @Nullable [] snapshot, ClassLoader classes) {
    try {
      return snapshot == null
          ? null
          : TypeSerializerSnapshot.readVersionedSnapshot(
                  new DataInputDeserializer(snapshot), classes)
              .restoreSerializer();
    } catch (IOException | RuntimeException | LinkageError lacking) {
      return null;
    }
  }

  private @Nullable State stateWithTypeAt(int at) {
    if (bytes.length - at < 2 * Integer.BYTES) {
      return null;
    }
    int type = numbers.getInt(at);
    int optionCount = numbers.getInt(at + Integer.BYTES);
    if ((type != KEY_VALUE && type != PRIORITY_QUEUE && type != KEY_VALUE_V2)
        || Integer.compareUnsigned(optionCount, MAX_OPTIONS) > 0) {
      return null;
    }
    DataInputDeserializer in = readerAt(at + 2 * Integer.BYTES);
    try {
      Map<String, String> options = new LinkedHashMap<>();
      for (int i = 0; i < optionCount; i++) {
        options.put(in.readUTF(), in.readUTF());
      }
      int serializerCount = in.readInt();
      int start = startOfNameBefore(at);
      boolean isState =
          start >= 0
              && roleAt(in.getPosition()) != null
              && options.containsKey(TYPE_OPTION) == (type != PRIORITY_QUEUE);
      return isState
          ? new State(
              readerAt(start).readUTF(), type, options, start, in.getPosition(), serializerCount)
          : null;
    } catch (IOException notOne) {
      return null;
    }
  }

  /** A name follows its length in two bytes, and has no zero byte itself. */
  private int startOfNameBefore(int end) {
    for (int start = end - Short.BYTES; start >= KEYS_START; start--) {
      if (numbers.getChar(start) == end - Short.BYTES - start) {
        return start;
      } else if (bytes[start + 1] == 0) {
        break;
      }
    }
    return -1;
  }

  private void findSerializers(State state, int end) {
    for (int at = end - 1; at >= state.serializersStart; at--) {
      Role role = roleAt(at);
      if (role != null) {
        int start = at + Short.BYTES + role.name().length() + Integer.BYTES;
        state.serializers.put(role, Arrays.copyOfRange(bytes, start, Math.max(start, end)));
        end = at;
      }
    }
  }

  private @Nullable Role roleAt(int at) {
    for (Role role : ROLES) {
      int length = role.name().length();
      int end = at + Short.BYTES + length;
      if (end + Integer.BYTES <= bytes.length
          && numbers.getShort(at) == length
          && numbers.getInt(end) == SERIALIZER_VERSION
          && new String(bytes, at + Short.BYTES, length, StandardCharsets.US_ASCII)
              .equals(role.name())) {
        return role;
      }
    }
    return null;
  }

  private DataInputDeserializer readerAt(int at) {
    return new DataInputDeserializer(bytes, at, bytes.length - at);
  }

  /** A state or a timer queue. */
  public static final class State {
    public final String name;

    /** The snapshot of each, from its class's name on. */
    final Map<Role, byte[]> serializers = new EnumMap<>(Role.class);

    private final int type;
    private final Map<String, String> options;
    private final int start;
    private final int serializersStart;
    private final int serializerCount;

    private State(
        String name,
        int type,
        Map<String, String> options,
        int start,
        int serializersStart,
        int serializerCount) {
      this.name = name;
      this.type = type;
      this.options = options;
      this.start = start;
      this.serializersStart = serializersStart;
      this.serializerCount = serializerCount;
    }

    boolean isV2() {
      return type == KEY_VALUE_V2;
    }

    StoredState.Kind kind() {
      return StoredState.Kind.named(options.get(TYPE_OPTION));
    }

    /** Writes it as the first version of the state API has it, with these serializers. */
    void write(Map<Role, byte[]> snapshots, DataOutputSerializer out) throws IOException {
      out.writeUTF(name);
      out.writeInt(isV2() ? KEY_VALUE : type);
      out.writeInt(options.size());
      for (Map.Entry<String, String> option : options.entrySet()) {
        out.writeUTF(option.getKey());
        out.writeUTF(option.getValue());
      }
      out.writeInt(snapshots.size());
      for (Map.Entry<Role, byte[]> snapshot : snapshots.entrySet()) {
        out.writeUTF(snapshot.getKey().name());
        out.writeInt(SERIALIZER_VERSION);
        out.write(snapshot.getValue());
      }
    }
  }
}
