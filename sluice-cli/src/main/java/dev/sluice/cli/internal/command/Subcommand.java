package dev.sluice.cli.internal.command;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ParentCommand;

/** One of {@code sluice}'s commands. Calling it gives the exit status. */
@Command(abbreviateSynopsis = true, sortOptions = false, usageHelpWidth = 100)
@SuppressWarnings("NullAway.Init")
public abstract class Subcommand implements Callable<Integer> {
  @ParentCommand protected Invocation sluice;
}
