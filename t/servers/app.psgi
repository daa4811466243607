sub { [ 200, [], ["psgi\n"] ] };
