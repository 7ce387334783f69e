package dev.sluice.cli.internal.ingest;

import dev.sluice.connector.Deadline;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.LoggerFactory;

/**
 * Turns the first SIGTERM or Ctrl-C into a request to stop. A second ends the process at once.
 *
 * <p>A shutdown hook would not do: Iceberg's own hooks run beside it, and stop the threads that the
 * last commit needs. The JDK's only way to catch a signal is in {@code jdk.unsupported}, which the
 * compiler warns of, so it is reached by reflection.
 */
public final class StopSignals implements AutoCloseable {
  private static final String SIGNAL = "sun.misc.Signal";

  private final Map<String, Object> earlierHandlers = new HashMap<>();
  private Runnable stop = () -> {};
  private volatile boolean sent;

  /** Without that module, signals go on ending the process, which is as safe as any kill. */
  public synchronized void catchWith(Runnable request) {
    stop = request;
    try {
      Object handler =
          MethodHandleProxies.asInterfaceInstance(
              Class.forName(SIGNAL + "Handler"),
              MethodHandles.dropArguments(
                  MethodHandles.lookup().bind(this, "receive", MethodType.methodType(void.class)),
                  0,
                  Object.class));
      for (String name : List.of("TERM", "INT")) {
        earlierHandlers.putIfAbsent(name, handle(name, handler));
      }
    } catch (ReflectiveOperationException e) {
      LoggerFactory.getLogger(StopSignals.class).info("Signals cannot be caught", e);
    }
  }

  private static Object handle(String name, Object handler) throws ReflectiveOperationException {
    Class<?> signal = Class.forName(SIGNAL);
    return signal
        .getMethod("handle", signal, Class.forName(SIGNAL + "Handler"))
        .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
  }

  void receive() {
    close();
    Deadline.hurry();
    request();
  }

  private synchronized void request() {
    sent = true;
    stop.run();
  }

  boolean wereSent() {
    return sent;
  }

  /** Gives the signals back to their earlier handlers. */
  @Override
  public synchronized void close() {
    try {
      for (Map.Entry<String, Object> earlier : earlierHandlers.entrySet()) {
        handle(earlier.getKey(), earlier.getValue());
      }
      earlierHandlers.clear();
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("A signal that was caught cannot be released", e);
    }
  }
}
