package dev.sluice.cli.internal.watch;

import dev.sluice.pipeline.PipelineTask;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Whether a pipeline needs a person, as JSON. */
public final class Health {
  static final String HEALTHY = "healthy";

  private Health() {}

  public static Map<String, Object> of(Board board) {
    boolean healthy = true;
    List<Map<String, Object>> problems = new ArrayList<>();
    for (PipelineTask task : board.tasks()) {
      for (PipelineTask.Problem each : task.problems()) {
        healthy &= each.state().isHealthy();
        Map<String, Object> problem = new LinkedHashMap<>(Board.subject(task));
        each.table().ifPresent(table -> problem.put("table", table));
        problem.put("state", Board.word(each.state()));
        problem.put("code", each.error().code());
        problem.put("message", board.describe(task, each.error()));
        problems.add(problem);
      }
    }
    return new TreeMap<>(Map.of(HEALTHY, healthy, "problems", problems));
  }
}
