//! Pictures to a small GIF: one palette for all, and in each picture only what has changed.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use backswing_arena::draw::Color;

/// The last index of the palette stands for a pixel that stays as it was.
const UNCHANGED: u8 = u8::MAX;
/// When the camera moves every pixel changes, and each shade that is left out makes longer runs.
const MOST_COLORS: usize = 80;
/// The palette is chosen from about this many pictures.
const PALETTE_SAMPLES: usize = 12;

/// Writes `pictures` of `width` by `height` pixels, to be shown at `rate` a second in a loop.
pub fn write(
    out: impl Write,
    [width, height]: [u16; 2],
    rate: u32,
    pictures: impl ExactSizeIterator<Item = Vec<Color>> + Clone,
) -> Result<()> {
    let palette = palette(
        pictures
            .clone()
            .step_by(pictures.len().div_ceil(PALETTE_SAMPLES).max(1)),
    );
    let mut table: Vec<u8> = palette
        .iter()
        .flat_map(|color| color.rgba().into_iter().take(3))
        .collect();
    table.resize(3 * (usize::from(UNCHANGED) + 1), 0);
    let mut encoder = gif::Encoder::new(out, width, height, &table)?;
    encoder.set_repeat(gif::Repeat::Infinite)?;

    let mut indices = HashMap::new();
    let nearest = |color| {
        (0..UNCHANGED)
            .zip(&palette)
            .min_by_key(|&(_, &other)| difference(color, other))
    };
    let mut shown = vec![(Color::CLEAR, UNCHANGED); usize::from(width) * usize::from(height)];
    for (number, picture) in (0..).zip(pictures) {
        let change = |(color, shown): (Color, &mut (Color, u8))| {
            if color == shown.0 {
                return UNCHANGED;
            }
            let index = *indices
                .entry(color.0)
                .or_insert_with(|| nearest(color).map_or(0, |(index, _)| index));
            let (_, shown_index) = *shown;
            *shown = (color, index);
            if index == shown_index {
                UNCHANGED
            } else {
                index
            }
        };
        let mut changes: Vec<u8> = picture.into_iter().zip(&mut shown).map(change).collect();
        // After a scroll, the few pixels that happen to be the same would only break up the runs.
        let whole: Vec<u8> = shown.iter().map(|&(_, index)| index).collect();
        if runs(&whole) < runs(&changes) {
            changes = whole;
        }
        let mut frame = gif::Frame::from_indexed_pixels(width, height, changes, Some(UNCHANGED));
        // A GIF counts in hundredths of a second, so delays differ by one to keep the rate.
        frame.delay = ((number + 1) * 100 / rate - number * 100 / rate) as u16;
        frame.dispose = gif::DisposalMethod::Keep;
        encoder.write_frame(&frame)?;
    }
    Ok(encoder.into_inner()?.flush()?)
}

/// The commonest colours, leaving out each that is close to a commoner one. Averaging them, as
/// is usual for photographs, would dull the few bright pixels that pixel art depends on.
fn palette(pictures: impl Iterator<Item = Vec<Color>>) -> Vec<Color> {
    let mut counts = HashMap::<u32, usize>::new();
    for color in pictures.flatten() {
        *counts.entry(color.0).or_default() += 1;
    }
    let mut colors: Vec<_> = counts.into_iter().collect();
    colors.sort_by_key(|&(color, count)| (Reverse(count), color));

    let mut tolerance = 1;
    loop {
        let mut palette = Vec::new();
        for (rank, &(color, _)) in colors.iter().enumerate() {
            // The floor's many shades are common and close together, so the rare must differ more.
            if palette
                .iter()
                .all(|&chosen| difference(Color(color), chosen) > tolerance * rank / 16)
            {
                palette.push(Color(color));
            }
        }
        if palette.len() <= MOST_COLORS {
            return palette;
        }
        tolerance += tolerance.div_ceil(4);
    }
}

fn runs(indices: &[u8]) -> usize {
    indices.chunk_by(|a, b| a == b).count()
}

fn difference(a: Color, b: Color) -> usize {
    a.rgba()
        .into_iter()
        .zip(b.rgba())
        .map(|(a, b)| usize::from(a.abs_diff(b)).pow(2))
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_film_plays_back_as_its_pictures_at_its_rate() {
        let pictures = [
            [Color::RED, Color::INK],
            [Color::RED, Color::SKY],
            [Color::INK, Color::SKY],
        ];
        let mut file = Vec::new();
        write(
            &mut file,
            [2, 1],
            30,
            pictures.iter().map(|picture| picture.to_vec()),
        )
        .unwrap();

        let mut options = gif::DecodeOptions::new();
        options.set_color_output(gif::ColorOutput::RGBA);
        let (mut screen, mut hundredths) = ([[0; 4]; 2], 0);
        for (frame, picture) in options
            .read_info(&file[..])
            .unwrap()
            .into_iter()
            .zip(pictures)
        {
            let frame = frame.unwrap();
            for (pixel, color) in screen.iter_mut().zip(frame.buffer.chunks(4)) {
                if color[3] > 0 {
                    pixel.copy_from_slice(color);
                }
            }
            assert_eq!(screen, picture.map(Color::rgba));
            hundredths += frame.delay;
        }
        assert_eq!(hundredths, 10);
    }
}
