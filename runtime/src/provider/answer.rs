//! Adapts a tool's result to what a provider accepts.

use std::fmt::Display;

use super::ToolCall;
use crate::Output;
use crate::output::{Image, Part};

pub(super) const COMMON_IMAGE_TYPES: &[&str] =
    &["image/png", "image/jpeg", "image/gif", "image/webp"];

/// The magic number that starts each of those image types, as it appears in base64.
const SIGNATURES: [(&str, &str); 4] = [
    ("iVBORw0KGg", "image/png"),
    ("/9j/", "image/jpeg"),
    ("R0lGOD", "image/gif"),
    ("UklGR", "image/webp"),
];

/// A call and its result. The output of a failure is only its message, since Anthropic refuses an
/// image in an error.
pub(super) struct Answer<'a> {
    pub call: &'a ToolCall,
    pub output: Output,
    pub is_error: bool,
}

impl<'a> Answer<'a> {
    pub fn new(
        call: &'a ToolCall,
        result: Result<Output, impl Display>,
        image_types: Option<&[&str]>,
    ) -> Answer<'a> {
        let is_error = result.is_err();
        let output = match (result.map_err(|error| error.to_string()), image_types) {
            (Err(message), _) if message.trim().is_empty() => Output::text("the tool failed"),
            (Err(message), _) => Output::text(message),
            (Ok(output), Some(image_types)) => acceptable(output, image_types),
            (Ok(output), None) => output,
        };
        Answer { call, output, is_error }
    }

    /// The output as text, prefixed with "Error: " if the call failed. It is for the formats that
    /// have no error flag.
    pub fn flagged_text(&self) -> String {
        format!("{}{}", if self.is_error { "Error: " } else { "" }, self.output)
    }
}

/// Replaces what would make the provider refuse the whole request: a blank text, an empty result,
/// or an image of an unsupported type.
fn acceptable(output: Output, image_types: &[&str]) -> Output {
    let fit = |part| match part {
        Part::Text(text) if text.trim().is_empty() => None,
        Part::Image(image) => Some(acceptable_image(image, image_types)),
        other => Some(other),
    };
    let parts: Vec<_> = output.into_parts().into_iter().filter_map(fit).collect();
    if parts.is_empty() { Output::text("(no output)") } else { Output::from_parts(parts) }
}

fn acceptable_image(mut image: Box<Image>, image_types: &[&str]) -> Part {
    // Providers also refuse a media type that disagrees with the data, so trust the data.
    image.media_type = match SIGNATURES.iter().find(|(start, _)| image.base64.starts_with(start)) {
        Some((_, media_type)) => (*media_type).to_owned(),
        None => image.media_type.to_ascii_lowercase(),
    };
    if image.base64.is_empty() || !image_types.contains(&image.media_type.as_str()) {
        return Part::Text(format!("(an image of type {} that cannot be shown)", image.media_type));
    }
    Part::Image(image)
}
