import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Overview } from "../src/api/types";
import { DEFINITIONS, LARGEST, MARKUP, NOW } from "./support/bank";
import { button, expect, expectTable, figure, link, percent, test } from "./support/fixtures";

test("an empty server shows commands that work, and then its figures", async ({ page, fresh }) => {
  await fresh.start(DEFINITIONS.replace("time: at", 'time: at\n    time_format: "%d/%m/%Y"'), NOW);
  await page.goto(fresh.url);
  const commands = page.getByRole("region", { name: "Send your first event" }).locator("pre");
  await expect(commands).toHaveCount(2);
  for (const command of await commands.allTextContents()) {
    await promisify(execFile)("bash", ["-c", `${command} --fail --noproxy '*'`]);
  }
  await expect(commands).toHaveCount(0);
  await expect(figure(page, "Events a second")).toHaveText(/^(0\.\d+|[1-9])/);

  for (let reads = 0; reads < 4; reads++) await fresh.get("/v1/entities/card/example");
  const { tiers, spans_accepted } = await fresh.get<Overview>("/v1/overview");
  expect([tiers.hot.reads, tiers.warm.reads, spans_accepted]).toEqual([3, 1, 1]);
  const size = expect.stringMatching(/^[\d.,]+ (Ki|Mi)?B/);
  await expectTable(
    page,
    "Tiers",
    (["hot", "warm", "cold"] as const).map((tier) => {
      const { entities, reads } = tiers[tier];
      return [
        expect.stringMatching(new RegExp(tier, "i")),
        size,
        `${entities}`,
        `${reads}`,
        percent(reads, 4),
      ];
    }),
  );
  await expect(figure(page, "Read latency, p99")).toHaveText(/^≤ [\d.]+ (µs|ms|s)$/);
  await expect(page.getByText("4 since start")).toBeVisible();

  await fresh.stop();
  await expect(page.getByRole("alert")).toContainText("The server did not answer");
});

test("a backfill shows its progress", async ({ page }) => {
  // A real one is over before a page can load.
  const backfills = [{ entity: "card", source: "payments", events_done: 250, events_total: 1000 }];
  await page.route("**/v1/backfills", (route) => route.fulfill({ json: { backfills } }));
  await page.goto("/");
  await expect(page.getByRole("progressbar")).toHaveAccessibleName(
    /payments → card 250 of 1,000 events/,
  );
});

test("dead letters are read, replayed and discarded", async ({ page, fresh }) => {
  await fresh.start(DEFINITIONS, NOW);
  const early = '{"id": "a", "at": "2024-03-04T09:00:00Z", "card": "c1", "cents": 5}';
  const wrong = `{"id": "b", "at": ${JSON.stringify(MARKUP)}, "cents": ${LARGEST}}`;
  await fresh.send("POST", "/v1/sources/payments/events", `[${early}, ${wrong}]`);
  await fresh.stop();
  await fresh.start(DEFINITIONS, "2024-03-04T10:00:00Z");

  await page.goto(fresh.url);
  await link(page, "2 rejected events to review").click();
  await button(page, "Replay all").click();
  await expect(page.getByText("Replayed: 1 passed, 1 still rejected.")).toBeVisible();
  expect(await fresh.get("/v1/entities/card/c1")).toMatchObject({ features: { largest: 5 } });

  await page.locator("summary", { hasText: "<img src=x" }).press("Enter");
  await expect(page.locator("pre")).toContainText(`"cents": ${LARGEST}`);
  await expect(page.locator("main img")).toHaveCount(0);
  await button(page, "Discard").click();
  await button(page, "Discard for good").click();
  await expect(page.getByText("No dead letters")).toBeVisible();
  expect(await fresh.get("/v1/dead-letters")).toMatchObject({ dead_letters: [] });
});
