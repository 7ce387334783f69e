package dev.sluice.cli.internal.command;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Spec;

/**
 * A mixin of options that each stand for a method of one of the library's builders. The method is
 * called only if its option is given, so defaults and checks are the builder's alone.
 *
 * @param <B> the builder
 */
@Command
public abstract class Flags<B> {
  private final Map<String, OptionSpec> options = new LinkedHashMap<>();
  private final List<Consumer<B>> calls = new ArrayList<>();

  @Spec
  final void register(CommandSpec spec) {
    options.values().forEach(spec::addOption);
  }

  /** Calls the builder's methods, in the order in which the options were declared. */
  public final B addTo(B builder) {
    calls.forEach(call -> call.accept(builder));
    return builder;
  }

  /** The name of an option that is given. */
  public final Optional<String> firstGiven() {
    return options.keySet().stream().filter(name -> value(name).isPresent()).findFirst();
  }

  /** An option's value, of the type that was declared for it. */
  protected final <V> Optional<V> value(String name) {
    return Optional.ofNullable(requireNonNull(options.get(name), name).getValue());
  }

  /** Adds the options of another builder, whose result this one takes. */
  protected final void include(Flags<?> other, Consumer<B> call) {
    options.putAll(other.options);
    calls.add(call);
  }

  /** Adds more options of the same builder. */
  protected final void include(Flags<B> more) {
    include(more, more::addTo);
  }

  /** Starts to declare an option, as help shows it: {@code --memory SIZE}. */
  protected final Flag flag(String usage, String description) {
    String[] words = usage.split(" ", 2);
    OptionSpec.Builder spec = OptionSpec.builder(words[0]).description(description);
    return new Flag(words[0], words.length > 1 ? spec.paramLabel(words[1]) : spec);
  }

  /** An option that has yet to be told its type and its method. */
  protected final class Flag {
    private final String name;
    private final OptionSpec.Builder spec;

    private Flag(String name, OptionSpec.Builder spec) {
      this.name = name;
      this.spec = spec;
    }

    public Flag readBy(ITypeConverter<?> converter) {
      spec.converters(converter);
      return this;
    }

    public Flag withCommas() {
      spec.splitRegex(",");
      return this;
    }

    public <V> void as(Class<V> type, BiConsumer<B, V> method) {
      declare(spec.type(type), method);
    }

    public void text(BiConsumer<B, String> method) {
      as(String.class, method);
    }

    /** One that takes no value. */
    public void alone(BiConsumer<B, Boolean> method) {
      as(Boolean.class, method);
    }

    public void onOff(BiConsumer<B, Boolean> method) {
      as(Switch.class, (builder, value) -> method.accept(builder, value == Switch.ON));
    }

    /** One that may be repeated. The method gets all of its values at once. */
    public <V> void all(Class<V> type, BiConsumer<B, List<V>> method) {
      declare(spec.type(List.class).auxiliaryTypes(type), method);
    }

    /** One that may be repeated. The method is called for each value. */
    public <V> void each(Class<V> type, BiConsumer<B, V> method) {
      all(type, (builder, values) -> values.forEach(value -> method.accept(builder, value)));
    }

    /** One that may be repeated, and takes {@code KEY=VALUE}. */
    public void pairs(BiConsumer<B, Map<String, String>> method) {
      declare(spec.type(Map.class).auxiliaryTypes(String.class, String.class), method);
    }

    private <V> void declare(OptionSpec.Builder typed, BiConsumer<B, V> method) {
      options.put(name, typed.build());
      calls.add(
          builder -> Flags.this.<V>value(name).ifPresent(given -> method.accept(builder, given)));
    }
  }
}
