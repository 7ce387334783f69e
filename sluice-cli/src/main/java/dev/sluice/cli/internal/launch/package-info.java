/**
 * Plans the JVM that runs a command. This runs before every command, in a JVM of its own, so its
 * usual path keeps clear of lambdas and of libraries, which take long to load.
 */
@NullMarked
package dev.sluice.cli.internal.launch;

import org.jspecify.annotations.NullMarked;
