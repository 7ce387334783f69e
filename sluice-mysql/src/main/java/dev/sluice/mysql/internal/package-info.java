/** How MySQL's source, sink and loader log in, run statements and quote. */
@NullMarked
package dev.sluice.mysql.internal;

import org.jspecify.annotations.NullMarked;
