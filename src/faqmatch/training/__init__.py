"""Fine-tuning, conversion to ONNX and the two papers' studies. All but `tuning` needs the train extra."""
