/** Sources and deliveries that run together, and are started again when they fail. */
@NullMarked
package dev.sluice.pipeline;

import org.jspecify.annotations.NullMarked;
