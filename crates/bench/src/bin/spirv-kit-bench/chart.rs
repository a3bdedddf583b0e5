//! Draws the README's chart: how many times as fast as the reference each tool is.

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

/// The colours have contrast on white and on black, and the background stays clear.
const INK: RGBColor = RGBColor(0x76, 0x7e, 0x88);
const SETS: [(&str, RGBColor); 2] = [("ordinary", RGBColor(0x2f, 0x81, 0xf7)), ("large", RGBColor(0xd9, 0x77, 0x06))];

const WIDTH: i32 = 760;
const HEADING: i32 = 64;
const LABELS: i32 = 130;
const LONGEST_BAR: i32 = 560;
const BAR: i32 = 16;
const GAP: i32 = 12;

/// One measured bar.
pub(crate) struct SpeedUp {
    pub(crate) job: &'static str,
    pub(crate) set: &'static str,
    pub(crate) ratio: f64,
}

/// The jobs come in the order in which they were first measured. A ratio that is not a number has no bar.
pub(crate) fn draw(speed_ups: &[SpeedUp]) -> Result<String> {
    let speed_ups: Vec<_> = speed_ups.iter().filter(|bar| bar.ratio.is_finite()).collect();
    let mut jobs = Vec::new();
    for bar in &speed_ups {
        if !jobs.contains(&bar.job) {
            jobs.push(bar.job);
        }
    }
    let largest = speed_ups.iter().map(|bar| bar.ratio).fold(1.0, f64::max);
    let top_of = |row: usize| HEADING + row as i32 * (2 * BAR + GAP);

    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, (WIDTH as u32, top_of(jobs.len()) as u32)).into_drawing_area();
        let write = |text: &str, size: u32, side, place| {
            page.draw_text(text, &("sans-serif", size).into_font().color(&INK).pos(Pos::new(side, VPos::Center)), place)
        };
        let fill = |(x, y), length, color: RGBColor| {
            page.draw(&Rectangle::new([(x, y + 1), (x + length, y + BAR - 1)], color.filled()))
        };
        write("Times as fast as SPIRV-Tools and SPIRV-Cross, in process on one thread", 20, HPos::Left, (LABELS, 14))?;
        for (row, job) in jobs.iter().enumerate() {
            write(job, 18, HPos::Right, (LABELS - 10, top_of(row) + BAR))?;
        }
        for (slot, (set, color)) in (0..).zip(SETS) {
            let key = LABELS + slot * 170;
            fill((key, 34), BAR, color)?;
            write(&format!("{set} modules"), 17, HPos::Left, (key + BAR + 6, 34 + BAR / 2))?;
            for (row, job) in jobs.iter().enumerate() {
                let Some(bar) = speed_ups.iter().find(|bar| bar.job == *job && bar.set == set) else { continue };
                let (top, length) = (top_of(row) + slot * BAR, (bar.ratio / largest * f64::from(LONGEST_BAR)) as i32);
                fill((LABELS, top), length, color)?;
                let decimals = usize::from(bar.ratio < 9.95);
                write(&format!("{:.decimals$}×", bar.ratio), 17, HPos::Left, (LABELS + length + 6, top + BAR / 2))?;
            }
        }
        page.present()?;
    }
    Ok(svg)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bars_are_to_scale_and_state_their_ratios() {
        let bar = |job, set, ratio| SpeedUp { job, set, ratio };
        let bars = [bar("read", "ordinary", 2.5), bar("read", "large", 20.0), bar("unmeasured", "large", f64::NAN)];
        let svg = draw(&bars).unwrap();
        for part in ["2.5×", "20×", "width=\"70\"", "width=\"560\""] {
            assert!(svg.contains(part), "{part} is missing from {svg}");
        }
        assert!(!svg.contains("unmeasured"));
    }
}
