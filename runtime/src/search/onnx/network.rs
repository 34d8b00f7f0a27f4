//! From token ids to one vector, with rten.

use rten::{Model, ModelOptions, NodeId, Value};

/// The output of a model that has pooled its tokens' vectors itself.
const POOLED_OUTPUT: &str = "sentence_embedding";
/// The names of an output that has a vector for each token.
const TOKEN_OUTPUTS: [&str; 2] = ["last_hidden_state", "token_embeddings"];

pub(super) struct Network {
    model: Model,
    ids: NodeId,
    /// The other inputs that this model has, each with the value that it gets for every token.
    constant_inputs: Vec<(NodeId, i32)>,
    output: NodeId,
    is_pooled: bool,
}

impl Network {
    pub fn parse(onnx: Vec<u8>) -> Result<Network, String> {
        let model = ModelOptions::with_all_ops().prepack_weights(true).load(onnx);
        let model = model
            .map_err(|error| format!("it is incomplete, damaged or not supported: {error}"))?;
        let input = |name| model.find_node(name).filter(|node| model.input_ids().contains(node));
        let output = |name| model.find_node(name).filter(|node| model.output_ids().contains(node));
        let ids =
            input("input_ids").ok_or("it has no input `input_ids`, so it does not take text")?;
        let constant_inputs = [("attention_mask", 1), ("token_type_ids", 0)]
            .into_iter()
            .filter_map(|(name, value)| Some((input(name)?, value)))
            .collect();
        let pooled = output(POOLED_OUTPUT);
        let output = pooled.or_else(|| TOKEN_OUTPUTS.into_iter().find_map(output)).ok_or(
            "it has no output `sentence_embedding` or `last_hidden_state`, so it is no embedding model",
        )?;
        Ok(Network { model, ids, constant_inputs, output, is_pooled: pooled.is_some() })
    }

    pub fn embed(&self, ids: &[i32]) -> Result<Vec<f32>, String> {
        let constants =
            self.constant_inputs.iter().map(|&(node, value)| (node, vec![value; ids.len()]));
        let mut inputs = Vec::new();
        for (node, values) in constants.chain([(self.ids, ids.to_vec())]) {
            inputs.push((node, Value::from_shape([1, ids.len()], values).map_err(text)?.into()));
        }
        let [output] = self.model.run_n(inputs, [self.output], None).map_err(text)?;
        if self.is_pooled {
            return Ok(output.into_shape_vec::<f32, 2>().map_err(text)?.1);
        }
        let ([_, tokens, dimensions], values) = output.into_shape_vec::<f32, 3>().map_err(text)?;
        let mean = |dimension| {
            values.iter().skip(dimension).step_by(dimensions).sum::<f32>() / tokens as f32
        };
        Ok((0..dimensions).map(mean).collect())
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}
