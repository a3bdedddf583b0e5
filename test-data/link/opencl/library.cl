// Uses a function of limits.cl.
struct Node { global struct Node* next; float weight; };

constant float bias = 0.5f;
int least(int first, int second);

float total(global struct Node* list) {
    float sum = 0;
    for (; list; list = list->next) sum += fabs(list->weight);
    return sum;
}

int clamp_index(int index, int count) { return least(index, count - 1); }

float never_called(float x) { return x * (float)get_global_id(0); }
