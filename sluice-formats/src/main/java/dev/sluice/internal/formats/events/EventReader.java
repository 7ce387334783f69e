package dev.sluice.internal.formats.events;

import static java.util.Objects.requireNonNull;

import dev.sluice.internal.io.ReadAhead;
import dev.sluice.internal.io.Workers;
import java.io.IOException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives a source's messages in their order, and the events of each. Helper threads decode them
 * ahead, in about 1 MiB for each thread. For one thread.
 */
public final class EventReader<M extends Message> {
  /** Room for about two blocks. */
  private static final long AHEAD_BYTES_PER_THREAD = 800 << 10;

  private final EventDecoding decoding;
  private final Source<M> source;
  private final ReadAhead<EventBlock<M>> blocks;

  private @Nullable EventBlock<M> block;
  private int current;

  /** Why the message after the last block could not be read. */
  private @Nullable Exception failure;

  /** A source that resumes passes over many messages first, which need no decoding. */
  private boolean wantsEvents;

  /** Where messages come from. */
  public interface Source<M> {
    /**
     * The next message, or null if there are no more.
     *
     * @param mayWait if false, null may also mean that none has arrived
     */
    @Nullable M next(boolean mayWait) throws IOException;
  }

  public EventReader(EventDecoding decoding, Source<M> source) {
    this.decoding = decoding;
    this.source = source;
    this.blocks =
        new ReadAhead<>(this::fill, decoding.helpers, decoding.threads * AHEAD_BYTES_PER_THREAD);
  }

  private @Nullable EventBlock<M> fill(@Nullable EventBlock<M> spare, boolean mayWait)
      throws IOException {
    Workers.rethrow(failure);
    EventBlock<M> next = null;
    try {
      while (next == null || !next.isFull()) {
        M message = source.next(mayWait && next == null);
        if (message == null) {
          break;
        }
        AvroMessage.Schemas avro = decoding.schemasOf(message);
        if (next == null) {
          next = spare != null && spare.isReusable() ? spare : decoding.newBlock();
          next.clear(wantsEvents);
        }
        next.add(message, avro);
      }
    } catch (IOException | RuntimeException e) {
      if (next == null) {
        throw e;
      }
      failure = e;
    }
    return next;
  }

  /** The next message, or null if the source has no more. It may have more later. */
  public @Nullable M next() throws IOException {
    if (block == null || ++current == block.messages().size()) {

      block = null;
      block = blocks.next();
      current = 0;
    }
    return block == null ? null : block.messages().get(current);
  }

  /** The message that {@link #next} gave. */
  public M message() {
    return requireNonNull(block).messages().get(current);
  }

  /** That message's next event, up to the one that is its last. It lasts until the next call. */
  public Event nextEvent() {
    wantsEvents = true;
    return requireNonNull(block).next(current);
  }

  /** Lets the caller keep the last event, in exchange for one that it has finished with. */
  public void exchange(Event spare) {
    requireNonNull(block).replaceLast(spare);
  }

  /** Shows the messages that have been taken from the source and are yet to come, each once. */
  public void lookAhead(Consumer<M> observer) {
    for (EventBlock<M> each : blocks.unfinished()) {
      each.showOnce(each == block ? current + 1 : 0, observer);
    }
  }
}
