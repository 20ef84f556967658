import { MARKUP, NOW, TRACES } from "./support/bank";
import { button, expect, figure, link, test } from "./support/fixtures";
import { sendSpans, startWith, upTo } from "./support/spans";

test("orphans, skewed clocks and failures are marked", async ({ page }) => {
  await page.goto("/#/calls");
  await page.getByLabel("Trace ID").fill(TRACES.odd);
  await button(page, "Find").click();
  const rows = page.getByRole("treeitem");
  await expect(rows).toHaveText([
    "shop buy100 ms",
    "slow-clock charge60 ms",
    "shop timelessno start time",
    "mailer stray1 ms",
  ]);
  await expect(rows.last().getByRole("img")).toHaveAccessibleName(/parent is not in this trace/);
  const summary = page.locator(".summary");
  await expect(figure(summary, "Duration")).toHaveText("100 ms");
  await expect(rows.nth(1).locator(".bar")).toHaveAttribute("style", /left: 20%; width: 60%/);

  // It failed by traces.failed_when alone.
  await button(page, "Next failure (1)").click();
  const details = page.getByRole("region", { name: "charge" });
  await expect(details).toContainText("Its clock seems to be 5.02 s behind.");
  await expect(details.getByText(MARKUP)).toHaveCount(2);
  await expect(page.locator("main img")).toHaveCount(0);

  await link(page, "Zoom").click();
  await expect(rows.nth(1).locator(".bar")).toHaveAttribute("style", /left: 0%; width: 100%/);
  await page.getByLabel("Correct clocks").click();
  await expect(figure(summary, "Duration")).toHaveText("5.1 s");
});

test("10,000 spans take a screenful of rows, and the keyboard reaches them all", async ({
  page,
}) => {
  await page.goto(`/#/trace?id=${TRACES.huge}`);
  await expect(figure(page, "Spans")).toHaveText("10,000");
  const tree = page.getByRole("tree");
  const selected = page.getByRole("treeitem", { selected: true });
  await tree.press("End");
  await expect(selected).toContainText("step 199");
  await expect(selected).toBeInViewport();
  expect(await page.getByRole("treeitem").count()).toBeLessThan(60);

  await tree.press("Home");
  await tree.press("ArrowDown");
  await tree.press("ArrowLeft");
  await expect(selected).toHaveAttribute("aria-expanded", "false");
  await tree.press("ArrowDown");
  await expect(selected).toContainText("step 3");

  await button(page, "Expand all").click();
  await button(page, "Collapse all").click();
  await button(page, "Next failure (1)").click();
  await expect(selected).toContainText("step 7777");
  await expect(page.getByText("out of paper").first()).toBeVisible();
  await page.reload();
  await expect(selected).toBeInViewport();
  await link(page, "Reports").click();
  await page.goBack();
  await expect(selected).toBeInViewport();
  await expect(button(page, "Expand all")).toBeVisible();
  await page.getByLabel("Find a span").fill("STEP 4242");
  await page.keyboard.press("Enter");
  await expect(selected).toContainText("step 4242");
});

test("each of 39 levels is indented further, and keeps its name", async ({ page, fresh }) => {
  await startWith(
    fresh,
    upTo(39).map((id) => ({ trace: 1, id, parent: id - 1 || undefined })),
  );
  await page.setViewportSize({ width: 1280, height: 1400 });
  await page.goto(`${fresh.url}/#/trace?id=1`);
  const names = page.getByRole("treeitem").locator(".clipped");
  await expect(names).toHaveCount(39);
  const boxes = await names.evaluateAll((all) =>
    all.map((name) => ({
      x: name.getBoundingClientRect().x,
      cut: name.scrollWidth > name.clientWidth,
    })),
  );
  const steps = boxes.slice(1).map(({ x }, i) => x - (boxes[i]?.x ?? x));
  expect(Math.min(...steps)).toBeGreaterThanOrEqual(4);
  expect(boxes.filter(({ cut }) => cut)).toEqual([]);
});

test("a ruler zoomed far into a trace has ticks that differ", async ({ page, fresh }) => {
  await startWith(fresh, [
    { trace: 1, duration: 40_000_000 },
    { trace: 1, id: 2, parent: 1, after: 30_000_000, duration: 200 },
  ]);
  await page.goto(`${fresh.url}/#/trace?id=1`);
  const ticks = page.locator(".ruler .track span");
  await expect(ticks).toHaveText(["0", "10 s", "20 s", "30 s", "40 s"]);
  await page.getByLabel("Find a span").fill(" step 2  ");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("treeitem", { selected: true })).toContainText("step 2");
  await link(page, "Zoom").click();
  await expect(ticks).toHaveText(["30 s", "+50 µs", "+100 µs", "+150 µs", "+200 µs"]);
});

test("a failure by failed_when is found among 1,500 of other traces", async ({ page, fresh }) => {
  const tags = { code: "refused" };
  await fresh.start(`version: 1\ntraces: {failed_when: "code = 'refused'"}`, NOW);
  await sendSpans(fresh, [
    { trace: 1, tags },
    { trace: 1, id: 2, parent: 1, after: 1_000_000, tags },
    { trace: 1, id: 3, parent: 1, after: 2_000_000 },
    ...upTo(1500).map((n) => ({ trace: 1 + n, after: n * 1000, failed: true })),
  ]);
  await page.goto(`${fresh.url}/#/trace?id=1`);
  await expect(button(page, "Next failure (2)")).toBeVisible();
});
