import io.spillway.SpillableStateBackend;
import io.spillway.SpillableStateBackendFactory;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.state.StateBackendFactory;

/**
 * Makes {@code state.backend.type: spillway} work. Flink takes any name that it does not know for
 * that of a class, so this one has no package and no capital.
 */
@SuppressWarnings({"checkstyle:TypeName", "DefaultPackage", "IdentifierName"})
public final class spillway implements StateBackendFactory<SpillableStateBackend> {
  /** Flink calls this. */
  public spillway() {}

  @Override
  public SpillableStateBackend createFromConfig(ReadableConfig config, ClassLoader classLoader) {
    return new SpillableStateBackendFactory().createFromConfig(config, classLoader);
  }
}
