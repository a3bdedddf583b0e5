// Drives the built page in headless Chromium, from the disk and with no network.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import * as kit from "../package/dist/node.js";

const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

const lighting = readFileSync(new URL("../../test-data/examples/lighting.spvasm", import.meta.url), "utf8");
const screenshot = (name) => ({ path: fileURLToPath(new URL(`../target/${name}.png`, import.meta.url)) });

async function openPage(t, viewport = { width: 1280, height: 720 }) {
  const page = await browser.newPage({ viewport, offline: true });
  page.setDefaultTimeout(120_000);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(new URL("../target/playground/index.html", import.meta.url).href);
  await settled(page);
  return page;
}

const settled = (page) => page.waitForSelector('#panel[aria-busy="false"]');

async function showTab(page, name) {
  await page.getByRole("tab", { name }).click();
  await settled(page);
  return page.locator("#panel").innerText();
}

async function drop(page, bytes) {
  const dataTransfer = await page.evaluateHandle((bytes) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(bytes)], "dropped"));
    return transfer;
  }, Array.from(bytes));
  await page.locator("#source .cm-content").dispatchEvent("drop", { dataTransfer });
}

test("each tab shows its result, in each variant", async (t) => {
  const page = await openPage(t);
  assert.equal(await page.getByRole("status").innerText(), "Valid");
  assert.match(await showTab(page, "Optimized"), /\d+ bytes become \d+/);
  assert.match(await showTab(page, "Diff"), /Changed lines: [1-9]/);
  await showTab(page, "Control flow");
  await page.waitForFunction(() => document.querySelector("#drawing").naturalWidth > 0);
  await page.screenshot(screenshot("control-flow"));
  assert.match(await showTab(page, "WGSL"), /var<storage, read_write> numbers/);
  await page.screenshot(screenshot("wide"));

  await page.getByLabel("Example").selectOption("A lit texture");
  for (const name of ["Resources", "GLSL", "HLSL", "MSL"]) {
    assert.match(await showTab(page, name), /albedo/);
    const texts = new Set();
    const labels = await page.locator("#variant option").allTextContents();
    for (const label of labels) {
      await page.locator("#variant").selectOption(label);
      await settled(page);
      assert.ok(await page.locator("#refusal").isHidden(), `${name} ${label}`);
      texts.add(await page.locator("#output").innerText());
    }
    assert.ok(name !== "GLSL" || texts.size === labels.length);
  }
});

test("a mistake is shown at its line as it is typed, and goes when it is undone", async (t) => {
  const page = await openPage(t);
  await page.getByLabel("Assembly").focus();
  await page.keyboard.press("Control+Home");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("End");
  await page.keyboard.type("s");
  await settled(page);
  assert.equal(await page.getByRole("status").innerText(), "1 error");
  assert.match(await page.locator("#problems").innerText(), /^Line 2, error: .*Shaders/);
  assert.equal(await page.locator(".cm-lintRange-error").innerText(), "Shaders");
  await page.keyboard.press("Control+z");
  await settled(page);
  assert.equal(await page.getByRole("status").innerText(), "Valid");
});

test("a dropped binary is opened, and the optimized one can be saved", async (t) => {
  const page = await openPage(t);
  await drop(page, new Uint8Array(kit.assemble(lighting).buffer));
  await page.locator("#source").getByText('"albedo"').waitFor();
  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Save").click()]);
  assert.equal(kit.diff(readFileSync(await download.path()), kit.optimize(lighting)).changedLines, 0);
});

test("a damaged binary is reported, and the text stays", async (t) => {
  const page = await openPage(t);
  await drop(page, new Uint8Array(kit.assemble(lighting).buffer).subarray(0, 42));
  await page.getByRole("status").getByText("1 error").waitFor();
  assert.match(await page.getByLabel("Assembly").innerText(), /Collatz/);
});

test("text from a module is never markup", async (t) => {
  const page = await openPage(t);
  const markup = "<b id=markup>bold</b>";
  await drop(page, Buffer.from(lighting.replaceAll('"main"', `"${markup}"`).replace('"albedo"', `"${markup}"`)));
  await page.locator("#source").getByText(markup).first().waitFor();
  assert.ok((await showTab(page, "Resources")).includes(markup));
  for (const name of ["Optimized", "Diff", "Control flow", "GLSL"]) {
    await showTab(page, name);
    assert.equal(await page.locator("#markup").count(), 0);
  }
  await drop(page, Buffer.from(`OpCapability "${markup}"`));
  await page.locator("#problems").getByText(markup).waitFor();
  assert.equal(await page.locator("#markup").count(), 0);
});

test("the keyboard leaves the editor and reaches every tab", async (t) => {
  const page = await openPage(t);
  await page.getByLabel("Assembly").focus();
  await page.keyboard.press("Tab");
  const focused = () => page.evaluate(() => document.activeElement.textContent);
  assert.equal(await focused(), "Optimized");
  await page.keyboard.press("ArrowLeft");
  assert.equal(await focused(), "WGSL");
  assert.equal(await page.getByRole("tab", { selected: true }).innerText(), "WGSL");
});

test("the page fits a phone", async (t) => {
  const page = await openPage(t, { width: 360, height: 740 });
  await page.getByLabel("Example").selectOption("A mistake");
  await settled(page);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
  await page.screenshot({ ...screenshot("narrow"), fullPage: true });
});
