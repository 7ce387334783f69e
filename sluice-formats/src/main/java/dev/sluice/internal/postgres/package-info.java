/** PostgreSQL's types and how it writes their values, for its dumps and its log alike. */
@NullMarked
package dev.sluice.internal.postgres;

import org.jspecify.annotations.NullMarked;
