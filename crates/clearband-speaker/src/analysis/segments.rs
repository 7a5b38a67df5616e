//! Sorts frames into speech, the pauses near it, and the rest, which is dropped.

use std::collections::VecDeque;

use crate::analysis::channel::PerBand;
use crate::embedding::features::MelFrame;

/// Pauses tell of the noise within half a second of speech. A longer one ends a phrase.
const NEAR_FRAMES: usize = 31;
/// A phrase is speech once the network's log odds add up to this, as in Wald's sequential test. A
/// clean word gets there, and so does half a second of speech at 0 dB. The slips that the network makes
/// on music, babble and machines are too short and too unsure.
const EVIDENCE_NEEDED: f32 = 40.0;
/// A denoiser should keep what may be speech, and a verifier should not. Any lower, and speech at 0 dB
/// would get no decision.
const PRIOR_LOG_ODDS: f32 = -1.0;
/// The log odds that one frame can add, and that a frame of a pause takes away.
const MOST_EVIDENCE: f32 = 5.0;
const PAUSE_EVIDENCE: f32 = -0.5;
/// A phrase that has not got there in three seconds is given up.
const LONGEST_DOUBT: usize = 187;
/// About four minutes. Past that, every other run of frames is dropped.
const MAX_FRAME_COUNT: usize = 16_384;
/// Runs last two seconds, because the embedding needs consecutive frames.
const RUN_FRAME_COUNT: usize = 128;

/// Where a frame lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FrameLabel {
    Speech,
    /// In a short pause between two stretches of speech.
    InnerPause,
    /// Just before or after speech, where an editor or an exchange may have put something else.
    Context,
}

/// One frame in the bands of one channel.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Energies {
    pub(crate) heard: PerBand,
    /// What the network's mask leaves of that.
    pub(crate) speech: PerBand,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Frame {
    /// In the widest channel that the sample rate has room for.
    pub(crate) widest: Energies,
    pub(crate) telephone: Energies,
    /// The embedding's band energies. Those over half the sample rate are 0.
    pub(crate) mel: MelFrame,
    pub(crate) mirror_correlation: f32,
    pub(crate) label: FrameLabel,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Segments {
    kept: Vec<Frame>,
    /// How many frames were offered to `kept`, and how often it was halved.
    offered: usize,
    halvings: u32,
    pub(crate) speech_frames: usize,
    /// Of all frames, including those that were dropped.
    pub(crate) total_frame_count: u64,
    /// The start and the end of the pause since the last speech.
    pause: VecDeque<Frame>,
    /// The frames since then that may be a new phrase, and the evidence for it.
    pending_frames: Vec<Frame>,
    evidence: f32,
}

impl Segments {
    pub(crate) fn add(&mut self, frame: Frame, speech_probability: f32) {
        self.total_frame_count += 1;
        let in_phrase = self.speech_frames > 0 && self.pause.len() <= NEAR_FRAMES;
        let log_odds = (speech_probability / (1.0 - speech_probability)).ln() + PRIOR_LOG_ODDS;
        let is_speech = log_odds > 0.0;
        self.evidence += log_odds.clamp(PAUSE_EVIDENCE, MOST_EVIDENCE);
        self.pending_frames.push(Frame {
            label: if is_speech { FrameLabel::Speech } else { FrameLabel::InnerPause },
            ..frame
        });

        if is_speech && (in_phrase || self.evidence >= EVIDENCE_NEEDED) {
            while let Some(frame) = self.pause.pop_front() {
                self.keep(Frame {
                    label: if in_phrase { FrameLabel::InnerPause } else { FrameLabel::Context },
                    ..frame
                });
            }
            (0..self.pending_frames.len()).for_each(|index| self.keep(self.pending_frames[index]));
        } else if in_phrase || self.evidence <= 0.0 || self.pending_frames.len() == LONGEST_DOUBT {
            let after = self.frames_after_speech();
            for &frame in &self.pending_frames {
                if self.pause.len() == after + NEAR_FRAMES {
                    self.pause.remove(after);
                }
                self.pause.push_back(Frame { label: FrameLabel::Context, ..frame });
            }
        } else {
            return;
        }
        self.pending_frames.clear();
        self.evidence = 0.0;
    }

    /// How many frames each kept one stands for.
    pub(crate) fn stride(&self) -> usize {
        1 << self.halvings
    }

    pub(crate) fn frames(&self) -> impl Iterator<Item = &Frame> + Clone {
        self.kept
            .iter()
            .chain(self.pause.iter().take(self.frames_after_speech()).step_by(self.stride()))
    }

    /// How much of the start of the pause is near speech.
    fn frames_after_speech(&self) -> usize {
        if self.speech_frames > 0 { NEAR_FRAMES } else { 0 }
    }

    fn keep(&mut self, frame: Frame) {
        if self.kept.len() == MAX_FRAME_COUNT {
            for start in (0..MAX_FRAME_COUNT / 2).step_by(RUN_FRAME_COUNT) {
                self.kept.copy_within(2 * start..2 * start + RUN_FRAME_COUNT, start);
            }
            self.kept.truncate(MAX_FRAME_COUNT / 2);
            self.halvings += 1;
        }
        if (self.offered / RUN_FRAME_COUNT).is_multiple_of(self.stride()) {
            self.kept.push(frame);
        }
        self.offered += 1;
        self.speech_frames += usize::from(frame.label == FrameLabel::Speech);
    }
}
