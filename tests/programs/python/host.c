// A program that is not named as Python, and has the interpreter linked in.
int Py_BytesMain(int count, char **arguments);

int main(int count, char **arguments)
{
    return Py_BytesMain(count, arguments);
}
