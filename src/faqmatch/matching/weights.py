SIGNALS=("cosine","nearest","centroid","vote","answer","soft_cardinality","wording","coverage","size")
class Weights:
    cosine_floor=0; fitted=True
def weights_for(e): return Weights()
