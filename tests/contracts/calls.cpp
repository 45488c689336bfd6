#include "contracts/call_list.hpp"

std::vector<test::PublicCall> test::all_calls() {
  return list_calls([](const auto& call) {
    return [call](Workspace* workspace, const Exec& instance, Data& data) {
      if (workspace != nullptr) return call(*workspace, data);
      call(instance, data);
    };
  });
}
