//! What the pictures hold.

use std::io::Cursor;

use clearband_plot::{Error, Figure, Format, HeatMap, Panel, Series};

fn map(values: Vec<f32>, rows: usize) -> Panel {
    let map =
        HeatMap { values, rows, x: 0.0..3.0, y: 0.0..8.0, range: 0.0..1.0, label: "Mask".into() };
    Panel::heat_map("Map", "Time (s)", "Frequency (kHz)", map)
}

fn chart(points: &[(f32, f32)]) -> Panel {
    Panel::chart("Chart", "x", "y", [Series::marked("one", points.iter().copied())])
}

fn svg(panel: Panel) -> Result<String, Error> {
    Figure::grid(1, [panel]).render(Format::Svg).map(|bytes| String::from_utf8(bytes).unwrap())
}

fn pixels(panel: Panel) -> Vec<u8> {
    let bytes = Figure::grid(1, [panel]).render(Format::Png).unwrap();
    let mut rgb = vec![0; 720 * 480 * 3];
    png::Decoder::new(Cursor::new(bytes)).read_info().unwrap().next_frame(&mut rgb).unwrap();
    rgb
}

/// The colour at each of the `places` in a panel of 720 by 480 pixels.
fn colours<const N: usize>(panel: Panel, places: [(usize, usize); N]) -> [[u8; 3]; N] {
    let rgb = pixels(panel);
    places.map(|(x, y)| rgb.as_chunks().0[720 * y + x])
}

#[test]
fn the_extension_picks_the_format() {
    assert_eq!(["a.PNG", "b.svg"].map(Format::of), [Ok(Format::Png), Ok(Format::Svg)]);
    assert_eq!(Format::of("c.jpg"), Err(Error::UnknownFormat("c.jpg".into())));
}

#[test]
fn a_heat_map_runs_up_and_then_to_the_right() {
    let (dark, bright, white) = ([68, 1, 84], [254, 232, 37], [255; 3]);
    let panel = map(vec![f32::NEG_INFINITY, 1.0, f32::NAN, 0.0], 2);
    let corners = [(150, 350), (150, 100), (500, 350), (500, 100)];
    assert_eq!(colours(panel, corners), [dark, bright, white, dark]);
}

#[test]
fn a_long_heat_map_is_pooled_into_a_small_svg() {
    let stripes = map([0.0, 1.0].repeat(2_000_000), 200_000);
    assert!(svg(stripes.clone()).unwrap().len() < 50_000);
    let ([pooled], [half]) =
        (colours(stripes, [(300, 200)]), colours(map(vec![0.5], 1), [(300, 200)]));
    assert!(pooled.iter().zip(half).all(|(pooled, half)| pooled.abs_diff(half) <= 1));
}

#[test]
fn a_sharp_corner_draws_no_spike() {
    // The line stays in the middle third of the height.
    let teeth = (0..800).map(|n| (n as f32, (n * 7 % 11) as f32 / 10.0));
    let panel = Panel::chart("", "", "", [Series::line("", teeth)]).with_y_range(-1.0..2.0);
    let rgb = pixels(panel);
    let is_blue = |&[red, _, blue]: &[u8; 3]| blue.saturating_sub(red) > 100;
    let rows = rgb.as_chunks().0.chunks(720).filter(|row| row.iter().any(is_blue)).count();
    assert!((110..=150).contains(&rows), "{rows} rows");
}

#[test]
fn markup_in_a_name_stays_text() {
    let name = "</svg><b>&\0";
    let svg = svg(Panel::chart(name, name, name, [Series::steps(name, 0.0..1.0, &[1.0, 2.0])]));
    assert_eq!(svg.unwrap().matches("&lt;/svg&gt;&lt;b&gt;&amp;\u{fffd}").count(), 4);
}

#[test]
fn empty_flat_and_broken_series_still_get_axes() {
    let broken = [(0.0, 1.0), (1.0, f32::NAN), (f32::INFINITY, 2.0), (3.0, 1e30)];
    for points in [&[][..], &[(5.0, 5.0)], &broken] {
        assert!(svg(chart(points)).unwrap().matches("<text").count() > 8);
    }
}

#[test]
fn impossible_shapes_are_refused() {
    let panels = [
        map(vec![0.0; 3], 2),
        map(vec![0.0], 0),
        map(vec![], 1),
        chart(&[]).with_y_range(1.0..1.0),
    ];
    let figures = panels.map(|panel| Figure::grid(1, [panel])).into_iter().chain([
        Figure::grid(1, []),
        Figure::grid(0, [chart(&[])]),
        Figure::grid(1, [chart(&[])]).with_panel_size(u32::MAX, 480),
    ]);
    for figure in figures {
        assert!(matches!(figure.render(Format::Png), Err(Error::Invalid(_))), "{figure:?}");
    }
}
