#pragma once

// The passes from Graph to Graph, in the order that they run. Each has a file of its own name. None
// drops, merges or simplifies an op of the script.

#include "compiler/ir/graph.h"
#include "compiler/ir/settings.h"

namespace benchc {

/// Replaces each `grad` by the ops of its backward pass, and gives every op its phase. Throws
/// dsl::Diagnostic at an op that has no gradient.
Graph differentiate(Graph graph, Mode mode);

/// Gives every op its operands on its own device: a declaration without `on` is repeated on each
/// device that reads it, and any other value is copied by one `to` for each device that needs it.
Graph place_transfers(Graph graph, Mode mode);

/// Copies each view of an updated declaration that is read after the update, or is an output. The
/// result is the graph *as written*, which is counted and verified against.
Graph keep_old_values(Graph graph, Mode mode);

/// Notes in each node which op of the script it is, and then leaves out the bodies of the functions
/// that a user's kernel computes.
Graph use_own_kernels(Graph graph, Mode mode);

/// Outside eager mode, it has each matmul and linear read the quantised values of its factors, if
/// nothing but such products reads them dequantized.
Graph keep_factors_narrow(Graph graph, Mode mode);

/// Replaces each op that has a decomposition by its parts.
Graph decompose(Graph graph, Mode mode);

/// Multiplies each inference batch norm into the weights and bias of the product before it, if
/// everything but the product's first input is frozen, and nothing else reads the product.
Graph fold_batch_norms(Graph graph, Mode mode);

/// Gives each product what libraries apply for nothing: a bias, a residual and a relu with its cap,
/// in that order, for as long as nothing else needs the value in between. In eager mode that is
/// only the product's own bias.
Graph attach_epilogues(Graph graph, Mode mode);

/// Joins the parts of each op into as few loops as it can. Outside eager mode it also joins loops
/// that pass a value on or read the same one, and has them write straight into a `concat`.
Graph fuse_loops(Graph graph, Mode mode);

/// Moves a loop into the epilogue of a product that only it reads, if it is elementwise, has one
/// result of the product's type, and reads only such tensors and vectors along the channels.
Graph extend_epilogues(Graph graph, Mode mode);

/// Works backwards from the outputs and through views. An op that can write any order writes the
/// wanted one, or else keeps that of its input, so a conv net is reordered only at its ends.
Graph choose_layouts(Graph graph, Mode mode);

}  // namespace benchc
