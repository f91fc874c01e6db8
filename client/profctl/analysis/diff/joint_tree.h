/* JointTree: the stacks of several runs in one tree, matched by their functions' names, which is what two builds have
 * in common. Its stacks have no times. Each has a zeroed block of its user's data. */
#pragma once

#include "client/profctl/analysis/stack_tree.h"

typedef struct {
    StackTree *tree; /* its functions' names are interned */
    GHashTable *functions_by_key, *stacks_by_place;
    GArray *data;
    /* May be set before the first match, to tell functions of one name apart. Without a key, the name decides. */
    const void *(*key_of)(const TreeFunction *function, void *context);
    void *context;
} JointTree;

JointTree *joint_tree_new(size_t data_bytes);
void joint_tree_free(JointTree *joint); /* accepts NULL */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JointTree, joint_tree_free)

/* The joint stack for each of the run's, by its index, added if it is new. With `folds_kernel`, the kernel's frames
 * are the code that called them. The caller frees the array. */
TreeStack **joint_tree_match(JointTree *joint, const StackTree *run, bool folds_kernel);
void *joint_tree_data(const JointTree *joint, const TreeStack *stack); /* lasts until the next match */
