/** Runs rows of any kind: servers, subject JVMs, warm-up, targets and reports. */
@NullMarked
package dev.leasehold.bench.harness;

import org.jspecify.annotations.NullMarked;
