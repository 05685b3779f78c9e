//! A desktop for one test: Xvfb to hold the window, xdotool to press its keys, and eyes to read it.

use std::process::Command;

use backswing_arena::draw::{Canvas, Color, DrawList, HEIGHT, Point, Style, WIDTH};

use crate::process::{Running, Sandbox, wait_until};

/// A key hint. "swing" would not do: the join screen says "backswing://" in the same colour.
const ONLY_IN_THE_GAME: &str = "shoot";

/// A screen that the window fills exactly, so that one pixel of it is one of the canvas.
pub struct Desktop<'a> {
    here: &'a Sandbox,
    display: String,
    server: Running,
}

impl<'a> Desktop<'a> {
    pub fn new(here: &'a Sandbox) -> Self {
        let arguments =
            format!("-displayfd 1 -nolisten tcp -noreset -fbdir . -screen 0 {WIDTH}x{HEIGHT}x24");
        let server = here.start("Xvfb", &arguments);
        wait_until("Xvfb is ready", || server.stdout().ends_with('\n'));
        Self {
            here,
            display: format!(":{}", server.stdout().trim()),
            server,
        }
    }

    /// Starts a command, and gives its window the keyboard once it shows the game.
    pub fn open(&self, command: &mut Command) -> Running {
        let mut running = self.start(command);
        wait_until("the window shows the game", || {
            assert!(
                running.child.try_wait().unwrap().is_none(),
                "{}",
                running.stderr()
            );
            self.shows(ONLY_IN_THE_GAME, Color::SILVER.into())
        });
        self.focus();
        running
    }

    pub fn start(&self, command: &mut Command) -> Running {
        self.here.start_command(
            command
                .env("DISPLAY", &self.display)
                .env_remove("WAYLAND_DISPLAY")
                .env_remove("WAYLAND_SOCKET"),
        )
    }

    /// With no window manager, no window gets keys until it is given the focus.
    pub fn focus(&self) {
        self.xdotool("search --name ^Backswing$ windowfocus --sync");
    }

    pub fn focus_elsewhere(&self) {
        self.xdotool("search --maxdepth 0 --name .* windowfocus --sync");
    }

    /// Puts `text` on the clipboard, where it stays while the result is kept.
    pub fn copy(&self, text: &str) -> Running {
        self.here.write("copied.txt", text);
        let xclip = |arguments: &str| {
            let mut command = Command::new("xclip");
            command.args(["-selection", "clipboard"]);
            self.start(command.args(arguments.split_whitespace()))
        };
        let owner = xclip("-quiet copied.txt");
        wait_until("it is copied", || xclip("-out").finish().stdout == text);
        owner
    }

    pub fn xdotool(&self, arguments: &str) {
        self.start(Command::new("xdotool").args(arguments.split_whitespace()))
            .finish()
            .ok();
    }

    #[track_caller]
    pub fn wait_for_game(&self) {
        self.wait_for_text(ONLY_IN_THE_GAME, Color::SILVER);
    }

    #[track_caller]
    pub fn wait_for_text(&self, text: &str, style: impl Into<Style>) {
        let style = style.into();
        wait_until(&format!("the window says {text:?}"), || {
            self.shows(text, style)
        });
    }

    /// Whether `text` is anywhere on the screen, pixel for pixel.
    pub fn shows(&self, text: &str, style: Style) -> bool {
        let (mut list, mut canvas) = (DrawList::default(), Canvas::default());
        list.text(Point::default(), text, style);
        canvas.paint(&list);
        let wanted = canvas
            .bitmap()
            .pixels()
            .iter()
            .enumerate()
            .filter(|&(_, &color)| color == style.tint);
        let wanted: Vec<usize> = wanted.map(|(index, _)| index).collect();

        // Xvfb keeps its screen in a file: a header, and then blue, green, red and a spare for each pixel.
        let file = std::fs::read(self.here.path("Xvfb_screen0")).unwrap();
        let (screen, _) = file[file.len() - 4 * (WIDTH * HEIGHT) as usize..].as_chunks::<4>();
        let is_inked = |index: usize| {
            screen
                .get(index)
                .is_some_and(|pixel| pixel[..3] == style.tint.0.to_le_bytes()[..3])
        };
        (0..screen.len()).any(|corner| wanted.iter().all(|offset| is_inked(corner + offset)))
    }
}

impl Drop for Desktop<'_> {
    /// Unlike a kill, this lets Xvfb remove its socket.
    fn drop(&mut self) {
        self.server.signal("TERM");
        self.server.child.wait().ok();
    }
}
