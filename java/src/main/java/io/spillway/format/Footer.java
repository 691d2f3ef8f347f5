package io.spillway.format;

import java.io.EOFException;
import java.io.IOException;
import java.io.UTFDataFormatException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.annotation.Internal;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.runtime.state.KeyGroupRange;

/**
 * What a data file says of itself: its tables, their dictionaries, and where its key groups start.
 */
@Internal
public final class Footer {
  final List<Table> tables = new ArrayList<>();

  /** For each table, by number. */
  final List<Map<Integer, byte[]>> dictionaries = new ArrayList<>();

  /** The key groups that have blocks, in order. */
  private final char[] groups;

  /** Where each of these starts, and then where the footer does. */
  private final long[] offsets;

  private final DataFile file;

  Footer(byte[] bytes, boolean hasDictionaries, DataFile file, String name) throws IOException {
    this.file = file;
    DataInputDeserializer in = new DataInputDeserializer(bytes);
    try {
      for (int left = in.readInt(); left > 0; left--) {
        String table = in.readUTF();
        Table.Role role = Table.Role.of(in.readByte());
        if (role == null) {
          throw FormatException.damaged(name, "its footer has a table of an unknown role");
        }
        tables.add(new Table(table, role));
        dictionaries.add(hasDictionaries ? readDictionaries(in) : Map.of());
      }
      groups = new char[in.available() / (Character.BYTES + Long.BYTES)];
      offsets = new long[groups.length + 1];
      for (int i = 0; i < groups.length; i++) {
        groups[i] = in.readChar();
        offsets[i] = in.readLong();
      }
    } catch (EOFException | UTFDataFormatException e) {
      throw FormatException.damaged(name, "its footer makes no sense");
    }
    offsets[groups.length] = file.footerOffset;
    boolean rises =
        IntStream.range(0, groups.length)
            .allMatch(i -> offsets[i] < offsets[i + 1] && (i == 0 || groups[i - 1] < groups[i]));
    if (!rises || offsets[0] != 0 || in.available() > 0) {
      throw FormatException.damaged(name, "its footer makes no sense");
    }
  }

  /** The size in the file of the blocks of the key groups from the first to before the second. */
  public long storedBytes(int fromGroup, int toGroup) {
    return offsetOf(toGroup) - offsetOf(fromGroup);
  }

  /** The least that the records of a range take. */
  public long leastRecordBytes(KeyGroupRange range) {
    long mostBlocks =
        (long) range.getNumberOfKeyGroups() * tables.size()
            + file.plainBytes / DataFileWriter.BLOCK_BYTES;
    long storedBytes = storedBytes(range.getStartKeyGroup(), range.getEndKeyGroup() + 1);
    return storedBytes == file.footerOffset
        ? file.recordBytes
        : Math.max(0, storedBytes - mostBlocks * Block.FRAME_BYTES);
  }

  /** Where the blocks of this key group and later ones start. */
  long offsetOf(int keyGroup) {
    int position = Arrays.binarySearch(groups, (char) keyGroup);
    return offsets[position < 0 ? ~position : position];
  }

  private static Map<Integer, byte[]> readDictionaries(DataInputDeserializer in)
      throws IOException {
    Map<Integer, byte[]> byNumber = new HashMap<>();
    for (int left = in.readUnsignedByte(); left > 0; left--) {
      int number = in.readUnsignedByte();
      byte[] dictionary = new byte[in.readUnsignedShort()];
      in.readFully(dictionary);
      byNumber.put(number, dictionary);
    }
    return byNumber;
  }
}
