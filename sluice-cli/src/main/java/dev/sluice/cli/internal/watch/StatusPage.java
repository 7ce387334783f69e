package dev.sluice.cli.internal.watch;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.sluice.pipeline.PipelineTask;
import java.io.IOException;
import java.io.InputStream;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/** The status page. It is whole in one reply, with no script, and reloads itself. */
final class StatusPage {
  private static final int MOST_PROBLEMS = 20;
  private static final int MOST_ROWS = 200;

  private StatusPage() {}

  static String of(Board board) throws IOException {
    List<PipelineTask> tasks = board.tasks();
    Map<PipelineTask, PipelineTask.State> states =
        tasks.stream().collect(Collectors.toMap(task -> task, PipelineTask::state));
    List<PipelineTask> worstFirst =
        tasks.stream()
            .sorted(
                Comparator.<PipelineTask, PipelineTask.State>comparing(
                        task -> states.getOrDefault(task, PipelineTask.State.RUNNING))
                    .reversed())
            .toList();
    long unhealthy = states.values().stream().filter(state -> !state.isHealthy()).count();
    String verdict =
        unhealthy == 0
            ? "Healthy"
            : unhealthy + (unhealthy == 1 ? " needs" : " need") + " attention";
    return Html.of(
            """
            <!DOCTYPE html>
            <html lang="en"><head><meta charset="utf-8"><meta http-equiv="refresh" content="5">
            <meta name="viewport" content="width=device-width, initial-scale=1">
            <title>Sluice: %1$s</title><style>%2$s</style></head><body>
            <header><h1>Sluice</h1><span class="badge %3$s">%1$s</span>
            <nav><a href="metrics">metrics</a> <a href="health">health</a></nav></header>
            %4$s
            <section>%5$s</section>
            <div class="charts">%6$s</div>
            <section><table><tr><th>From</th><th>To</th><th>State</th><th class="number">Changes</th>
            <th class="number">Commits</th><th class="number">Lag</th></tr>
            %7$s
            </table>%8$s</section>%9$s</body></html>
            """,
            verdict,
            style(),
            unhealthy == 0 ? "running" : "refused",
            Html.join(
                worstFirst.stream()
                    .flatMap(
                        task -> task.problems().stream().map(each -> problem(board, task, each)))
                    .limit(MOST_PROBLEMS)),
            Picture.of(tasks),
            Charts.of(board),
            Html.join(worstFirst.stream().limit(MOST_ROWS).map(StatusPage::row)),
            tasks.size() > MOST_ROWS
                ? Html.of("<p>The metrics have %,d more.</p>", tasks.size() - MOST_ROWS)
                : Html.NOTHING,
            Html.join(
                worstFirst.stream()
                    .flatMap(
                        task ->
                            task
                                .status()
                                .map(status -> DatabaseSection.of(task.name(), status))
                                .stream())))
        .markup();
  }

  private static Html style() throws IOException {
    try (InputStream in = requireNonNull(StatusPage.class.getResourceAsStream("status.css"))) {
      return new Html(new String(in.readAllBytes(), UTF_8));
    }
  }

  private static Html problem(Board board, PipelineTask task, PipelineTask.Problem problem) {
    return Html.of(
        "<section class=\"problem %s\" role=\"alert\"><h2>%s → %s"
            + " <code>%s</code></h2><p>%s</p></section>",
        Board.word(problem.state()),
        task.name(),
        problem.table().orElseGet(() -> to(task)),
        problem.error().code(),
        board.describe(task, problem.error()));
  }

  private static String to(PipelineTask task) {
    return task.target().orElse("the lake");
  }

  private static Html row(PipelineTask task) {
    return Html.of(
        """
        <tr><td>%s</td><td>%s</td><td><span class="badge %3$s">%3$s</span></td>
        <td class="number">%4$,d</td><td class="number">%5$,d</td><td class="number">%6$s</td></tr>\
        """,
        task.name(),
        to(task),
        Board.word(task.state()),
        task.counts().rows(),
        task.counts().commits(),
        task.isSource() ? "" : Charts.seconds(Board.lagSeconds(task)));
  }
}
