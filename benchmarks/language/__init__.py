"""Times language models on Weft, llama.cpp and ONNX Runtime GenAI."""
